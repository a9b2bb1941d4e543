"""Hands a run to the planner, through PyTorch's ONNX exporter."""

import json
import logging
import warnings
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn

from intaglio import _native
from intaglio._native import Error
from intaglio.torch._exportable import ExportableCalls
from intaglio.torch._settings import Settings
from intaglio.torch._tape import Call, Reader, Watcher

Run = Callable[[dict[str, Tensor], Reader, Watcher], dict[str, Tensor]]
"""Maps named inputs to named outputs, and shows each call to the reader and the watcher."""


class ExportError(Error):
    pass


@dataclass
class Exported:
    onnx: bytes
    calls: list[Call]
    native_calls: list[_native.Call]
    # By input and axis: the least and the greatest length for which Python takes this path.
    lengths: dict[tuple[str, int], tuple[float, float]]


class _WithDebugOutputs(nn.Module):
    """Exposes each call's tensors as extra outputs, from which the planner finds the call of each node."""

    def __init__(self, run: Run, names: list[str], weights: Mapping[str, Tensor], only: set[str]) -> None:
        super().__init__()
        self._run, self._names, self._weights, self._only = run, names, weights, only
        # The exporter undoes changes to a module's own lists, but not to those of an object that it holds.
        self.found = _Found()

    def forward(self, *inputs: Tensor) -> list[Tensor]:
        debug_outputs: list[Tensor] = []
        names: dict[tuple[int, int], tuple[Tensor, str]] = {}
        arguments: list[str] = []
        self.found.calls.clear()

        def expose(tensor: Tensor) -> str:
            if (id(tensor), tensor._version) not in names:
                names[id(tensor), tensor._version] = tensor, f"debug output {len(debug_outputs)}"
                debug_outputs.append(tensor.clone())
            return names[id(tensor), tensor._version][1]

        def read(call: Call, tensors: list[Tensor]) -> None:
            self.found.running = call
            if call.key in self._only:
                arguments[:] = [expose(one) if at in call.roundable else "" for at, one in enumerate(tensors)]
            if call.layer and call.key in self._weights:
                tensors[call.layer.weight] = self._weights[call.key]

        def watch(call: Call, results: list[Tensor]) -> None:
            self.found.running = None
            if call.key in self._only:
                self.found.calls.append((call, list(arguments), [expose(result) for result in results]))

        with ExportableCalls():
            outputs = self._run(dict(zip(self._names, inputs, strict=True)), read, watch)
        self.found.outputs = [*outputs, *(name for _, name in names.values())]
        return [tensor.clone() for tensor in outputs.values()] + debug_outputs


class _Found:
    def __init__(self) -> None:
        self.calls: list[tuple[Call, list[str], list[str]]] = []
        self.outputs: list[str] = []
        self.running: Call | None = None


@contextmanager
def as_deployed() -> Iterator[None]:
    """Suspend gradients, inference mode and autocast. The random state is restored, so training repeats."""
    with (
        torch.inference_mode(False),
        torch.no_grad(),
        torch.autocast("cpu", enabled=False),
        torch.autocast("cuda", enabled=False),
        torch.random.fork_rng([torch.cuda.current_device()] if torch.cuda.is_initialized() else []),  # type: ignore[no-untyped-call]
    ):
        yield


@contextmanager
def _quiet_exporter() -> Iterator[None]:
    loggers = [logging.getLogger(name) for name in ("torch.onnx", "onnxscript", "onnx_ir")]
    levels = [logger.level for logger in loggers]
    try:
        for logger in loggers:
            logger.setLevel(logging.ERROR)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            yield
    finally:
        for logger, level in zip(loggers, levels, strict=True):
            logger.setLevel(level)


def export(
    run: Run,
    inputs: Mapping[str, Tensor],
    keys: set[str],
    describe: Callable[[Call, _native.Call], None],
    *,
    weights: Mapping[str, Tensor] | None = None,
    varying: Mapping[str, Sequence[int]] | None = None,
    annotations: Mapping[str, str] | None = None,
    structure: object = None,
) -> Exported:
    """Export `run`, exposing the calls with these `keys`. `weights` replaces layers' weights, by key."""
    module = _WithDebugOutputs(run, list(inputs), weights or {}, keys).eval()
    axes = [dict.fromkeys((varying or {}).get(name, ()), torch.export.Dim.DYNAMIC) for name in inputs]
    try:
        with as_deployed(), _quiet_exporter():
            # Copies, since the exporter takes two inputs that share memory for one.
            examples = tuple(tensor.detach().clone() for tensor in inputs.values())
            shapes = (tuple(axes),) if any(axes) else None
            program = torch.export.export(module, examples, dynamic_shapes=shapes, strict=False)
            lengths = _lengths(program, list(inputs))
            # With examples, PyTorch 2.9 adds checks of their lengths that its own ONNX exporter cannot run.
            program._example_inputs = None
            converted = torch.onnx.export(
                program,
                input_names=list(inputs),
                output_names=module.found.outputs,
                optimize=False,
                verbose=False,
            )
            proto = converted.model_proto  # type: ignore[union-attr]
            for value in [*proto.graph.input, *proto.graph.output]:
                value.doc_string = (annotations or {}).get(value.name, "")
            if structure is not None:
                proto.metadata_props.add(key="intaglio.output_structure", value=json.dumps(structure))
            onnx = proto.SerializeToString()
    except Error:
        raise
    except Exception as error:
        call = module.found.running
        what = "the model" if call is None else f"{call.key!r} ({call.line})" if call.line else repr(call.key)
        raise ExportError(
            f"PyTorch's exporter cannot take {what}: {_first_cause(error).rstrip('.')}. Write that "
            "with other functions, or move it out of forward."
        ) from error

    native_calls = []
    for call, arguments, results in module.found.calls:
        native = _native.Call(call.key, arguments, results, call.layer.input if call.layer else None)
        native.is_stub, native.is_view, native.is_float = call.is_stub, call.is_view, call.follows_dequant
        native.output_channels = call.layer.output_channels if call.layer else 0
        describe(call, native)
        native_calls.append(native)
    return Exported(onnx, [call for call, _, _ in module.found.calls], native_calls, lengths)


def describer(model: nn.Module, settings: Settings) -> Callable[[Call, _native.Call], None]:
    """Make a function that copies the user's rules to a call. Modules with one observer share a scale."""
    observers = {
        name: getattr(module, "activation_post_process", None) for name, module in model.named_modules()
    }
    holders = Counter(id(observer) for observer in observers.values() if observer is not None)

    def describe(call: Call, native: _native.Call) -> None:
        settings.rule(call.module).apply(native)
        if holders[id(observers.get(call.module))] > 1:
            native.shared_scale = str(id(observers[call.module]))

    return describe


def _lengths(program: Any, names: list[str]) -> dict[tuple[str, int], tuple[float, float]]:  # noqa: ANN401
    nodes = {node.name: node for node in program.graph.nodes}
    lengths = {}
    for name, placeholder in zip(names, program.graph_signature.user_inputs, strict=True):
        for axis, size in enumerate(nodes[placeholder].meta["val"].shape):
            if isinstance(size, torch.SymInt) and (limits := program.range_constraints.get(size.node.expr)):
                lengths[name, axis] = float(limits.lower), float(limits.upper)
    return lengths


def _first_cause(error: BaseException) -> str:
    while error.__cause__ is not None:
        error = error.__cause__
    return " ".join(str(error).strip().splitlines()[:3]) or type(error).__name__
