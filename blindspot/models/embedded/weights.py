"""Getting an embedded model's GGUF: from disk, ready from the hub, or converted once."""

import io
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from blindspot.core import option_names
from blindspot.core.errors import BlindspotError
from blindspot.core.messages import Message
from blindspot.core.paths import weights_folder
from blindspot.core.text import digest, one_line, shorten
from blindspot.models.embedded.catalogue import LocalModel

Progress = Callable[[str, float], None]
_HUB_SECONDS = 10
_TO_CONVERT = ("config.json", "tokenizer.json", "tokenizer_config.json", "chat_template.jinja")


def weights_path(model: LocalModel) -> Path:
    """Returns where the GGUF is or will be. A `.path` file points to one in the hub's cache."""
    given = Path(model.name)
    if given.is_file():
        return given
    name = digest(str(given.resolve()))[:16] if given.is_dir() else model.name.replace("/", "--")
    own = weights_folder() / f"{name}.gguf"
    with suppress(OSError, ValueError):
        if (noted := Path(own.with_suffix(".path").read_text("utf-8"))).is_file():
            return noted
    return own


def is_on_disk(model: LocalModel) -> bool:
    """Returns True if no download is needed. A folder may still have to be converted."""
    return weights_path(model).exists() or Path(model.name).is_dir()


def was_converted(model: LocalModel) -> bool:
    """Returns True if we converted the weights. A ready build lies in the hub's cache instead."""
    path = weights_path(model)
    return path.parent == weights_folder() and path.is_file() and not path.is_symlink()


def obtain_weights(model: LocalModel, progress: Progress) -> Path:
    """Returns the path of the GGUF, which is first downloaded or converted if it is missing."""
    while not (target := weights_path(model)).exists():
        try:
            target.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(target.with_suffix(".lock"), timeout=1):
                if not weights_path(model).exists():
                    _fetch(model, target, progress)
        except Timeout:
            progress(
                Message("Waiting for another Blindspot that is fetching {model}", model=model.name),
                0,
            )
        except (BlindspotError, InterruptedError):
            raise
        except Exception as error:  # The hub, the network and the disk each fail in their own way.
            raise BlindspotError(
                Message(
                    "{model} could not be fetched ({error}); "
                    "check the name, the connection and the disk, or set {option} to a GGUF.",
                    model=model.name,
                    error=shorten(one_line(str(error)), 160),
                    option=option_names.LOCAL_MODEL,
                )
            ) from None
    return target


def _fetch(model: LocalModel, target: Path, progress: Progress) -> None:
    from blindspot.models.embedded.convert import convert

    source = Path(model.name)
    if not source.is_dir():
        source = _download(*_choose_files(model), progress)
        if source.suffix == ".gguf":
            # Not a link: Windows allows those only with a privilege, and some disks never do.
            target.with_suffix(".path").write_text(str(source.absolute()), "utf-8")
            return
        source = source.parent
    partial = target.with_suffix(".partial")
    message = Message("Converting {model} to GGUF, once", model=model.name)
    convert(source, partial, lambda fraction: progress(message, fraction))
    partial.replace(target)


def _choose_files(model: LocalModel) -> tuple[str, list[str]]:
    import huggingface_hub as hub
    from huggingface_hub.errors import HfHubHTTPError

    if model.gguf:
        repository, file = model.gguf
        try:
            hub.get_hf_file_metadata(hub.hf_hub_url(repository, file))
        except HfHubHTTPError:
            if model.name.startswith(repository):  # Else a mirror may hold the safetensors.
                raise
        else:
            return repository, [file]
    listing = hub.model_info(model.name, timeout=_HUB_SECONDS)
    files = [sibling.rfilename for sibling in listing.siblings or []]
    if ready := [file for file in files if file.endswith(".gguf")]:
        return model.name, [min(ready, key=lambda file: "q4_k_m" not in file.lower())]
    wanted = [f for f in files if f in _TO_CONVERT or (f.endswith(".safetensors") and "/" not in f)]
    return model.name, wanted


def _download(repository: str, files: list[str], progress: Progress) -> Path:
    import huggingface_hub as hub
    from tqdm import tqdm

    # A killed download leaves a file that the hub client never picks up again.
    blobs = Path(hub.constants.HF_HUB_CACHE, f"models--{repository.replace('/', '--')}", "blobs")
    for leftover in blobs.glob("*.incomplete"):
        if time.time() - leftover.stat().st_mtime > 60:
            leftover.unlink(missing_ok=True)

    sizes = [hub.get_hf_file_metadata(hub.hf_hub_url(repository, file)).size or 0 for file in files]
    total, done = max(sum(sizes), 1), 0
    message = Message(
        "Downloading {repository} ({total} GB), once",
        repository=repository,
        total=f"{total / 1000000000.0:.1f}",
    )

    class Bar(tqdm):  # type: ignore[misc]
        def __init__(self, *args: Any, **options: Any) -> None:
            options.pop("name", None)
            super().__init__(*args, **options | {"file": io.StringIO(), "disable": False})

        def display(self, *args: Any, **options: Any) -> None:
            progress(message, min((done + self.n) / total, 1))

    for file, size in zip(files, sizes, strict=True):
        progress(message, done / total)
        path = hub.hf_hub_download(repository, file, tqdm_class=Bar)
        done += size
    return Path(path)
