"""Settings and their layers: arguments, the environment, `blindspot.toml`, the user's file."""

import os
import tomllib
from collections.abc import Iterable
from itertools import product
from pathlib import Path
from typing import Annotated, Any, Literal, cast, get_args
from urllib.parse import urlsplit

import tomli_w
from pydantic import BaseModel, ConfigDict, Field, PrivateAttr, SecretStr, ValidationError

from blindspot.core import option_names
from blindspot.core.errors import BlindspotError
from blindspot.core.messages import Message
from blindspot.core.paths import (
    data_folder,
    is_dir,
    private_folder,
    replace_file,
    with_home,
    work_tree,
)
from blindspot.core.report import NodeName
from blindspot.core.text import printable

_Seconds = Annotated[float, Field(gt=0, allow_inf_nan=False)]
Effort = Literal["none", "minimal", "low", "medium", "high", "xhigh", "max"]
EFFORTS: tuple[Effort, ...] = get_args(Effort)
_VARIABLES = {
    "base_url": "BLINDSPOT_BASE_URL",
    "command": "BLINDSPOT_COMMAND",
    "model": "BLINDSPOT_MODEL",
    "api_key": "BLINDSPOT_API_KEY",
    "reasoning_effort": "BLINDSPOT_REASONING_EFFORT",
    "local_model": "BLINDSPOT_LOCAL_MODEL",
}
# A repository's own file must not be able to send drafts or keys anywhere.
_REVIEW_OPTIONS = {
    *("notes", "language", "seed", "adjacent", "precedents"),
    *("timeout", "run_timeout", "reasoning_effort"),
}


class NodeSettings(BaseModel):
    """An endpoint, a model and a deadline; whatever is left out comes from the level above."""

    model_config = ConfigDict(extra="forbid", frozen=True, hide_input_in_errors=True)

    base_url: str | None = None
    model: str | None = None
    api_key: SecretStr | None = None
    api_key_env: Annotated[str, Field(pattern=r"^[A-Z_][A-Z0-9_]*$")] | None = None
    timeout: _Seconds | None = None
    reasoning_effort: Effort | None = None


class Settings(NodeSettings):
    """How to review. Fields given here beat the environment and the settings files."""

    command: str | None = None
    local_model: str | None = None
    nodes: dict[NodeName, NodeSettings] = {}
    compact: bool | None = None
    run_timeout: _Seconds | None = None
    notes: str = ""
    language: Literal["auto", "en", "ja"] = "auto"
    seed: Annotated[int, Field(ge=0, lt=2**53)] | None = None
    key: str | None = None
    fresh: bool = False
    adjacent: bool | None = None
    precedents: str | None = None
    search: Literal["searxng", "brave"] | None = None
    search_url: str | None = None
    repo: bool | str | Path | None = None
    # The user's file switches it on only for drafts that do lie in a repository.
    _repo_by_default: bool = PrivateAttr(default=False)

    def __init__(self, **values: Any) -> None:
        try:
            super().__init__(**values)
        except ValidationError as error:
            raise _setting_error(error) from error


def load_settings(given: Settings | None = None) -> Settings:
    """Returns the settings of all layers merged, with `given` on top."""
    environment = {name: os.environ.get(key, "").strip() for name, key in _VARIABLES.items()}
    layers = [
        read_user_file(),
        _read_project_file(),
        parse_settings({k: v for k, v in environment.items() if v}, Message(" in the environment")),
        _with_one_source(given or Settings()),
    ]
    merged: dict[str, Any] = {}
    for layer in layers:
        _overlay(merged, layer.model_dump(exclude_unset=True, exclude_none=True))
    settings = Settings(**merged)
    settings._repo_by_default = given is None or given.repo is None
    return settings


def repository_folder(settings: Settings, draft_path: str) -> Path | None:
    """Returns the folder that the Fact-checker reads, or None if it is off."""
    if settings.repo is True:
        found = work_tree(Path(os.path.realpath(draft_path))) if draft_path else None
        if found or settings._repo_by_default:
            return found
        raise BlindspotError(
            Message(
                "The draft lies in no git repository; name a folder with {option}.",
                option=option_names.REPO_FOLDER,
            )
        )
    return repository_named(settings.repo) if settings.repo else None


def repository_named(name: str | Path) -> Path:
    """Returns the real path of a repository's folder as a person typed it. Raises if it is none."""
    folder = _folder(str(name))
    if not is_dir(folder):
        raise BlindspotError(
            Message("The repository {repo} is not a folder; correct its path.", repo=name)
        )
    return folder


def _overlay(lower: dict[str, Any], upper: dict[str, Any]) -> None:
    """Merges `upper` into `lower`, and drops keys and models that were for a replaced endpoint."""
    nodes, was = lower.setdefault("nodes", {}), _source(lower)
    followers = [node for node in nodes.values() if "base_url" not in node]
    if _source(upper):
        _forget([lower], "base_url", "command")
    if was and _source(lower | upper) != was:
        _forget([lower, *followers], "api_key", "api_key_env", "model")
    if "model" in upper:
        _forget(followers, "model")
    _forget(nodes.values(), *upper.keys() & {"timeout", "reasoning_effort"})
    if upper.get("precedents"):
        _forget([lower], "adjacent")
    for name, own in upper.pop("nodes", {}).items():
        node = nodes.setdefault(name, {})
        if own.get("base_url") not in (None, node.get("base_url", was)):
            _forget([node], "api_key", "api_key_env", "model")  # They were for another endpoint.
        _update(node, own)
    _update(lower, upper)


def _source(layer: dict[str, Any]) -> str | None:
    """Returns the layer's endpoint or its command. It can have only one of them."""
    source: str | None = layer.get("base_url") or layer.get("command")
    return source


def _with_one_source(layer: Settings, origin: str = "") -> Settings:
    if layer.base_url and layer.command:
        raise BlindspotError(
            Message(
                "Both an endpoint and a command are set{origin}; "
                "remove base_url (BLINDSPOT_BASE_URL) or command (BLINDSPOT_COMMAND).",
                origin=origin,
            )
        )
    return layer


def _update(lower: dict[str, Any], upper: dict[str, Any]) -> None:
    if "api_key_env" in upper:
        _forget([lower], "api_key")
    lower.update(upper)


def _forget(parts: Iterable[dict[str, Any]], *names: str) -> None:
    for part, name in product(parts, names):
        part.pop(name, None)


def parse_settings(values: dict[str, Any], origin: str = "") -> Settings:
    """Validates settings. `origin` tells an error where they came from, as " in FILE"."""
    try:
        settings = Settings(**values)
    except BlindspotError as error:
        raise _setting_error(cast(ValidationError, error.__cause__), origin) from None
    return _with_one_source(settings, origin)


def _setting_error(error: ValidationError, origin: str = "") -> BlindspotError:
    first = error.errors()[0]
    name = ".".join(map(str, first["loc"]))
    fix = {
        "extra_forbidden": Message("remove it or check its spelling"),
        "string_pattern_mismatch": Message("give the variable's name, in capitals, such as MY_KEY"),
    }.get(first["type"])
    # With no origin, the variable's name may have been typed in a form.
    if first["loc"][-1] == "api_key_env" and fix and not origin:
        field = option_names.KEY_VARIABLE
        return BlindspotError(Message("{option} is wrong: {fix}.", option=field, fix=fix))
    return BlindspotError(
        Message(
            "The setting '{name}'{origin} is wrong: {fix}.",
            name=name,
            origin=origin,
            fix=fix or first["msg"].lower(),
        )
    )


def precedents_folder(settings: Settings) -> Path | None:
    return _folder(settings.precedents) if settings.precedents else None


def _folder(name: str) -> Path:
    return Path(with_home(printable(name))).resolve()


def settings_file() -> Path:
    return data_folder() / "settings.toml"


def read_user_file() -> Settings:
    """Returns the settings in the user's own file alone. Raises if it cannot be used."""
    settings = _read_file(settings_file())
    if not isinstance(settings.repo, bool | None):
        raise BlindspotError(
            Message(
                "In {path}, repo may only be true, for the repository that holds each draft; "
                "name a folder with {option}.",
                path=settings_file(),
                option=option_names.REPO_FOLDER,
            )
        )
    return settings


def write_user_file(settings: Settings) -> None:
    secrets: Any = {"api_key": True, "nodes": {"__all__": {"api_key"}}}
    values = settings.model_dump(exclude_defaults=True, exclude=secrets)
    private_folder()
    replace_file(settings_file(), tomli_w.dumps(values))


def _read_project_file() -> Settings:
    settings = _read_file(Path("blindspot.toml"))
    if refused := sorted(settings.model_fields_set - _REVIEW_OPTIONS):
        raise BlindspotError(
            Message(
                "blindspot.toml may set review options only; move '{name}' to {path}.",
                name=refused[0],
                path=settings_file(),
            )
        )
    here = Path.cwd().resolve()  # On Windows it may be a mapped drive or a short name.
    if (folder := precedents_folder(settings)) and not folder.is_relative_to(here):
        raise BlindspotError(
            Message(
                "blindspot.toml may name a precedents folder only inside its own; "
                "use {option} for any other.",
                option=option_names.PRECEDENTS,
            )
        )
    return settings


def _read_file(path: Path) -> Settings:
    try:
        values = tomllib.loads(path.read_text("utf-8-sig"))
    except (FileNotFoundError, NotADirectoryError):
        return Settings()
    except (OSError, ValueError) as error:
        raise BlindspotError(
            Message("{path} cannot be read ({error}); mend or delete it.", path=path, error=error)
        ) from None
    values.pop("embedding_model", None)  # Earlier releases wrote it. The next save drops it.
    settings = parse_settings(values, Message(" in {path}", path=path))
    if any(part.api_key for part in (settings, *settings.nodes.values())):
        raise BlindspotError(
            Message(
                "{path} holds a key; put it in an environment variable and name that in {option}.",
                path=path,
                option=option_names.KEY_VARIABLE,
            )
        )
    return settings


def check_url(url: str, setting: str = option_names.ANY_BASE_URL) -> None:
    """Raises unless this is a web address with no password or query. `setting` names it."""
    try:
        address = urlsplit(url)
        valid = address.scheme in ("http", "https") and address.hostname and address.port != 0
    except ValueError:
        valid = False
    # The address is never repeated here: people paste keys into the wrong field.
    if not valid or not url.isprintable() or " " in url:
        raise BlindspotError(
            Message(
                "The endpoint ({setting}) is not a web address; "
                "write it like http://localhost:11434/v1.",
                setting=setting,
            )
        )
    if address.username or address.query:
        raise BlindspotError(
            Message(
                "The endpoint's address holds a password or a query; "
                "remove it and put any key in {key}.",
                key=option_names.KEY,
            )
        )
