"""Writes networks in the form that tracer/src/claims/extract/tagger/layers.rs reads."""

import json
from pathlib import Path

import numpy as np
import torch
import xxhash
from safetensors.torch import save_file
from torch import Tensor, nn

from batch import encode
from corpus import Message
from network import Network

#: Its scores go into the file, and a test of the reader must get the same.
SAMPLE = """Fixed the retry. `src/net/{pool,dial}.rs` now back off, as in [the spec](docs/retry.md).

## Changes
- Removed `old_pool.rs`; I didn't touch Cargo.toml
- 已更新 `README.md`，测试通过。

Verified with `cargo test` (17/17), and committed as `3f2a1c9`:
```sh
git diff --check
```"""  # noqa: RUF001


def key(feature: str) -> int:
    return int(xxhash.xxh3_64_intdigest(feature.encode())) & 0xFFFFFFFF


def save(networks: list[Network], features: list[str], sample: Message, file: Path) -> None:
    """The `features` are in the order of their keys. This rounds the networks' tables."""
    keys = np.array([key(feature) for feature in features], np.uint32).view(np.int32)
    chosen = {"meanings": np.ones(len(features), bool), "rulings": networks[0].is_ruling}
    tensors = {f"{name}.keys": torch.from_numpy(keys[rows]) for name, rows in chosen.items()}
    with torch.no_grad():
        for member, network in enumerate(networks):
            for name, layer in network.named_modules():
                parts = layer_tensors(layer)
                if name in chosen:
                    parts["rows"] = parts["rows"][chosen[name]]
                tensors |= {f"{member}.{name}.{it}": parts[it].contiguous() for it in parts}
        batch = encode(sample, {feature: at for at, feature in enumerate(features)})
        scores = zip(*(network.eval()(batch) for network in networks), strict=True)
        paths, outcomes = (torch.stack(it).mean(0).flatten().tolist() for it in scores)
    words = [word["features"] for row in sample.reading["rows"] for word in row["words"]]
    kept = {"text": SAMPLE, "features": words, "paths": paths, "outcomes": outcomes}
    save_file(tensors, file, {"sample": json.dumps(kept)})


def layer_tensors(layer: nn.Module) -> dict[str, Tensor]:
    if isinstance(layer, nn.EmbeddingBag):
        scale = layer.weight.abs().max() / 127
        rows = (layer.weight / scale).round()
        layer.weight[:] = rows * scale
        return {"rows": rows.to(torch.int8), "scale": scale.view(1)}
    if isinstance(layer, nn.LSTM):
        of_inputs, of_output, *biases = layer.parameters()
        return {"weight": torch.cat([of_inputs, of_output], 1).T, "bias": biases[0] + biases[1]}
    if isinstance(layer, nn.Linear):
        return {"weight": layer.weight.T, "bias": layer.bias}
    return {}
