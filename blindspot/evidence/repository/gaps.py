"""What a search cannot cover, and whether that keeps it from proving an absence."""

import re
from collections.abc import Iterable

from blindspot.core.report import Gap
from blindspot.core.text import one_line, shorten
from blindspot.evidence.repository.masking import is_data_file

# Paths that were not searched, each with why. A folder's ends with a slash; the top is "".
Gaps = dict[str, Gap]

WHY: dict[Gap, str] = {
    "absent": "tracked, but not in this checkout",
    "submodule": "in a repository of its own",
    "lfs": "kept in Git LFS, and not fetched",
    "too_large": "over 2 MB",
    "unreadable": "not readable as text",
}
_BINARY = """
    png jpg jpeg gif webp avif heic bmp tif tiff ico icns psd ai sketch fig mp3 mp4 m4a mov avi mkv
    webm wav ogg flac ttf otf woff woff2 eot zip gz tgz bz2 xz zst 7z rar tar jar war whl apk dmg
    iso exe dll so dylib a o class pyc wasm bin pdf xls xlsx ppt pptx db sqlite sqlite3 parquet
    npy npz pkl h5 onnx pt safetensors gguf
""".split()  # noqa: SIM905
BINARY_SUFFIXES = tuple(f".{suffix}" for suffix in _BINARY)
has_generated_name = re.compile(
    r"\.(lock|map|snap|svg|min\.js|min\.css|pb\.go)$"
    r"|(-lock\.(json|yaml)|_pb2\.py|(^|/)go\.sum)$|[._-]generated\.\w+$"
    r"|(^|/)(dist|generated|__generated__|node_modules)/",
    re.I,
).search
_MOST_NAMED = 5


def is_folder(path: str) -> bool:
    return not path or path.endswith("/")


def leaves_a_gap(path: str) -> bool:
    """Whether a whole search must cover the path. Binary, generated and data files are exempt."""
    is_binary = path.lower().endswith(BINARY_SUFFIXES)
    return is_folder(path) or not (is_binary or has_generated_name(path) or is_data_file(path))


def by_reason(gaps: Gaps) -> dict[Gap, list[str]]:
    grouped: dict[Gap, list[str]] = {}
    for path in sorted(gaps):
        grouped.setdefault(gaps[path], []).append(path)
    return grouped


def first_few(paths: Iterable[str]) -> str:
    names = list(paths)
    shown = [shorten(one_line(name) or "./", 80) for name in names[:_MOST_NAMED]]
    if len(names) > _MOST_NAMED:
        shown.append(f"+{len(names) - _MOST_NAMED}")
    return ", ".join(shown)


def described(gaps: Gaps) -> str:
    """The gaps in words for a model."""
    return "; ".join(
        f"{first_few(paths)} ({WHY[reason]})" for reason, paths in by_reason(gaps).items()
    )
