"""Write a fitted network as the folder of weights that `pipeline.extract.tagger` loads."""

import json
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

import onnx
import torch
from onnxruntime.quantization import QuantType, quantize_dynamic
from torch import Tensor, nn

from pipeline.extract.tagger import LABELS_FILE, MAX_TOKENS
from pipeline.train.network import Network
from pipeline.train.targets import ATTRIBUTES, STANCES
from pipeline.vocabulary import Attribute


class _Probabilities(nn.Module):  # type: ignore[misc]
    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, tokens: Tensor, capitals: Tensor) -> list[Tensor]:
        return [logits.softmax(dim=-1) for logits in self.network(tokens, capitals)]


def write_model(network: Network, path: Path) -> None:
    """An int8 ONNX model that takes one sentence's tokens, and which of them have capitals."""
    length = {1: torch.export.Dim("length", min=2, max=MAX_TOKENS)}
    model = torch.onnx.export(
        _Probabilities(network).eval(),
        (torch.ones((1, 16), dtype=torch.int64), torch.zeros((1, 16), dtype=torch.int64)),
        input_names=["tokens", "capitals"],
        output_names=["boundary", "attribute", "stance"],
        dynamic_shapes=(length, length),
        dynamo=True,
        verbose=False,
    ).model_proto
    _strip_notes(model)
    with TemporaryDirectory() as scratch:
        full_precision = Path(scratch) / "float.onnx"
        onnx.save(model, full_precision)
        # Full-range int8 weights overflow in the AVX2 kernels of processors without VNNI.
        quantize_dynamic(full_precision, path, weight_type=QuantType.QInt8, per_channel=True, reduce_range=True)


def write_labels(folder: Path, thresholds: Mapping[Attribute, float]) -> None:
    labels = {
        "attributes": ATTRIBUTES,
        "stances": STANCES,
        "thresholds": {one: thresholds.get(one, 0) for one in ATTRIBUTES},
    }
    (folder / LABELS_FILE).write_text(json.dumps(labels, indent=2) + "\n", encoding="utf-8")


def _strip_notes(model: onnx.ModelProto) -> None:
    """The exporter annotates every node with a stack trace, which names paths on the training machine."""
    graph = model.graph
    del graph.value_info[:]
    for part in (model, graph, *graph.node, *graph.input, *graph.output, *graph.initializer):
        part.ClearField("doc_string")
        part.ClearField("metadata_props")
