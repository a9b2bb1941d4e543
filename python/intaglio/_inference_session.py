"""ONNX Runtime's interface on an .itg file, so that an application changes one line."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from numpy.typing import NDArray

from intaglio._model import load
from intaglio._native import Error
from intaglio._values import Inputs, Path

_ONNX_TYPES = {"float32": "float", "float64": "double"}


@dataclass(frozen=True)
class NodeArg:
    name: str
    type: str
    shape: list[int | str]
    """A bounded axis has a name, as a dynamic one has in ONNX."""


@dataclass(frozen=True)
class ModelMetadata:
    producer_name: str = ""
    graph_name: str = ""
    graph_description: str = ""
    domain: str = ""
    description: str = ""
    version: int = 0
    custom_metadata_map: dict[str, str] = field(default_factory=dict)


def _node_arg(spec: dict[str, Any]) -> NodeArg:
    shape = [f"<={size}" if axis in spec["bounded_axes"] else size for axis, size in enumerate(spec["shape"])]
    return NodeArg(spec["name"], f"tensor({_ONNX_TYPES.get(spec['dtype'], spec['dtype'])})", shape)


class InferenceSession:
    """Of the options only `intra_op_num_threads` counts. Whatever the providers, it runs on the CPU."""

    def __init__(
        self,
        path_or_bytes: Path,
        sess_options: object = None,
        providers: object = None,
        provider_options: object = None,
        **options: object,
    ) -> None:
        if isinstance(path_or_bytes, bytes) or str(path_or_bytes).lower().endswith(".onnx"):
            raise Error("InferenceSession takes the path of an .itg file. Make one with `intaglio compile`.")
        self._model = load(os.fspath(path_or_bytes), getattr(sess_options, "intra_op_num_threads", None))
        self._info = self._model.info()

    def run(
        self, output_names: Sequence[str] | None, input_feed: Inputs, run_options: object = None
    ) -> list[NDArray[Any]]:
        """Give the named outputs, or all in the model's order."""
        outputs = self._model.run(input_feed)
        if unknown := [name for name in output_names or [] if name not in outputs]:
            raise Error(f"there is no output {unknown[0]!r}. The model's are {list(outputs)}.")
        return [outputs[name] for name in output_names or outputs]

    def get_inputs(self) -> list[NodeArg]:
        return [_node_arg(spec) for spec in self._info["inputs"]]

    def get_outputs(self) -> list[NodeArg]:
        return [_node_arg(spec) for spec in self._info["outputs"]]

    def get_modelmeta(self) -> ModelMetadata:
        """Give what the ONNX model said of itself. Files of the first release have none of that."""
        stored = self._info["onnx"] or {}
        texts = ["producer_name", "graph_name", "graph_description", "domain", "description"]
        return ModelMetadata(
            **{key: stored[key] for key in texts if key in stored},
            version=int(stored.get("version", 0)),
            custom_metadata_map=dict(stored.get("custom_metadata_map", {})),
        )

    def get_providers(self) -> list[str]:
        return ["CPUExecutionProvider"]
