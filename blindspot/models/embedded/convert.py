"""Turn a publisher's safetensors into a quantised GGUF, without torch."""

import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import gguf
import ml_dtypes  # noqa: F401  (teaches numpy bfloat16)
import numpy as np
from safetensors import safe_open

from blindspot.core.errors import BlindspotError
from blindspot.core.messages import Message
from blindspot.models.embedded.metadata import ARCHITECTURES, describe

_Type = gguf.GGMLQuantizationType
_ROWS_AT_ONCE = 2048  # Whole tensors in float32 would peak at 6.7 GB.


def convert(source: Path, target: Path, on_progress: Callable[[float], None]) -> None:
    """Write `target` from the model folder `source`, one tensor in memory at a time."""
    config = json.loads((source / "config.json").read_text("utf-8"))
    architecture = config.get("model_type")
    if architecture not in ARCHITECTURES:
        raise BlindspotError(
            Message(
                "A model of type {architecture} cannot be converted here; "
                "name a GGUF file instead.",
                architecture=architecture,
            )
        )
    writer = gguf.GGUFWriter(target, architecture)
    describe(writer, source, config)

    names = gguf.get_tensor_name_map(
        gguf.MODEL_ARCH[architecture.upper()], config["num_hidden_layers"]
    )
    plan = []
    for file, key, shape in _list_tensors(source):
        name = names.get_name(key, try_suffixes=(".weight", ".bias")) or key
        kind = _storage_type(key, shape, config["hidden_size"])
        stored = gguf.quant_shape_to_byte_shape(shape, kind)
        writer.add_tensor_info(name, stored, np.dtype(np.uint8), int(np.prod(stored)), kind)
        plan.append((file, key, kind))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_ti_data_to_file()
    for done, (file, key, kind) in enumerate(plan, 1):
        writer.write_tensor_data(_quantise(_load(file, key, config), kind))
        on_progress(done / len(plan))
    writer.close()


def _list_tensors(source: Path) -> Iterator[tuple[Path, str, list[int]]]:
    for file in sorted(source.glob("*.safetensors")):
        with safe_open(file, "numpy") as tensors:
            for key in tensors.offset_keys():
                yield file, key, tensors.get_slice(key).get_shape()


def _storage_type(key: str, shape: list[int], width: int) -> gguf.GGMLQuantizationType:
    if len(shape) == 1:
        return _Type.F32
    # Four bits ruin a tiny model. llama.cpp's own quantiser spares the vocabulary too.
    delicate = width < 2048 or key in ("model.embed_tokens.weight", "lm_head.weight")
    return _Type.Q8_0 if delicate else _Type.Q4_0


def _load(file: Path, key: str, config: dict[str, Any]) -> np.ndarray:
    # Opened for each tensor, so that the mapped pages are given back as we go.
    with safe_open(file, "numpy") as tensors:
        weights: np.ndarray = tensors.get_tensor(key)
    if key.endswith(("q_proj.weight", "k_proj.weight")):
        # llama.cpp rotates neighbouring pairs, where transformers rotates the two halves.
        heads = config["num_attention_heads" if "q_proj" in key else "num_key_value_heads"]
        halves = weights.reshape(heads, 2, -1, weights.shape[1])
        return halves.swapaxes(1, 2).reshape(weights.shape)
    return weights


def _quantise(weights: np.ndarray, kind: gguf.GGMLQuantizationType) -> np.ndarray:
    starts = range(0, len(weights), _ROWS_AT_ONCE)
    return np.concatenate(
        [gguf.quantize(weights[at : at + _ROWS_AT_ONCE].astype(np.float32), kind) for at in starts]
    )
