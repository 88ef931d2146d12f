"""The embedded models that Blindspot knows by name."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from blindspot.core import option_names
from blindspot.core.errors import BlindspotError
from blindspot.core.messages import Message


@dataclass(frozen=True)
class LocalModel:
    """A model that can run on this machine.

    `name` is a hub repository or a path. `gguf` is the repository and file of a ready build.
    `languages` are those that its publisher lists, in the terms of `Draft.language`. `size` is the
    download in bytes, and `fallback_size` that of the safetensors, taken if `gguf` is not served.
    """

    name: str
    gguf: tuple[str, str] | None = None
    context: int = 32768
    languages: tuple[str, ...] | None = None
    billions: float = 4
    size: int | None = None
    fallback_size: int | None = None

    def lists(self, languages: Collection[str]) -> bool:
        """Returns True if the publisher lists all these languages, or we do not know the model."""
        return self.languages is None or set(languages) <= set(self.languages)


# The first is the default, so it must list every language.
MODELS = (
    LocalModel(
        "ibm-granite/granite-3.3-2b-instruct",
        gguf=("ibm-granite/granite-3.3-2b-instruct-GGUF", "granite-3.3-2b-instruct-Q4_K_M.gguf"),
        context=65536,
        languages=("en", "ja", "other"),
        billions=2.5,
        size=1_550_000_000,
        fallback_size=5_070_000_000,
    ),
    LocalModel(
        "HuggingFaceTB/SmolLM3-3B",
        gguf=("ggml-org/SmolLM3-3B-GGUF", "SmolLM3-Q4_K_M.gguf"),
        context=65536,
        languages=("en", "other"),
        billions=3,
        size=1_920_000_000,
        fallback_size=6_170_000_000,
    ),
    LocalModel(
        "Qwen/Qwen3-4B-GGUF",
        gguf=("Qwen/Qwen3-4B-GGUF", "Qwen3-4B-Q4_K_M.gguf"),
        languages=("en", "ja", "other"),
        size=2_500_000_000,
    ),
    LocalModel("HuggingFaceTB/SmolLM2-1.7B-Instruct", None, 8192, ("en",), 1.7, 3_420_000_000),
    LocalModel("HuggingFaceTB/SmolLM2-135M-Instruct", None, 8192, ("en",), 0.3, 270_000_000),
)


def local_model(name: str | None) -> LocalModel:
    if not name:
        return MODELS[0]
    for model in MODELS:
        if name in (model.name, model.name.split("/")[1]):
            return model
    if Path(name).expanduser().exists():
        return LocalModel(str(Path(name).expanduser()))
    if found := re.fullmatch(r"(\w[\w.-]*/[\w.-]+)/(.+\.gguf)", name):
        return LocalModel(name, gguf=(found[1], found[2]))
    if re.fullmatch(r"\w[\w.-]*/[\w.-]+", name) and not name.endswith(".gguf"):
        return LocalModel(name)
    raise BlindspotError(
        Message(
            "No endpoint is set, and '{name}' is neither a file nor a hub name such as {example}; "
            "set {base_url}, or correct {option}.",
            name=name,
            example=MODELS[0].name,
            base_url=option_names.BASE_URL,
            option=option_names.LOCAL_MODEL,
        )
    )
