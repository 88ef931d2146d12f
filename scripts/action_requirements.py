"""Prints what the Action installs: pyproject.toml's dependencies, less those that `pr` never uses.

It runs before anything is installed, so it uses the standard library only.
"""

import re
import tomllib
from pathlib import Path

# tests/test_action.py runs `pr` without these, and without whatever only they bring in.
LEFT_OUT = {
    *("altair", "pandas", "starlette", "streamlit"),  # The dashboard. Then the embedded model.
    *("gguf", "huggingface-hub", "ml-dtypes", "numpy", "safetensors", "tqdm", "xllamacpp"),
}


def name_of(requirement: str) -> str:
    return re.sub(r"[-_.]+", "-", re.split(r"[^\w.-]", requirement)[0]).lower()


def dependencies() -> list[str]:
    project = Path(__file__).parent.parent / "pyproject.toml"
    return list(tomllib.loads(project.read_text("utf-8"))["project"]["dependencies"])


if __name__ == "__main__":
    print(*(one for one in dependencies() if name_of(one) not in LEFT_OUT), sep="\n")
