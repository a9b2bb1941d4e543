"""Converts a prepared model into one whose outputs come from the real runtime."""

import hashlib
from collections import OrderedDict
from collections.abc import Hashable
from typing import Any

import torch

from intaglio import _native
from intaglio._model import Model
from intaglio._native import Error
from intaglio._values import thread_count
from intaglio.torch._arrays import to_numpy
from intaglio.torch._compilation import compile_trained
from intaglio.torch._copies import copy_of
from intaglio.torch._example import Example
from intaglio.torch._export import as_deployed
from intaglio.torch._preparation import M, evaluating
from intaglio.torch._prepared import Mode, Prepared, prepared_of, refuse_tracing
from intaglio.torch._trees import named_outputs, with_tensors

_MOST_KEPT_MODELS = 8


class Converted(Prepared):
    """The fake-quantized `forward` still runs, to find the path and the structure of the result."""

    threads = 0
    _models: OrderedDict[Hashable, Model]

    def __getstate__(self) -> dict[str, Any]:
        return {**super().__getstate__(), "_models": OrderedDict()}

    def set_mode(self, mode: Mode) -> None:
        if mode != "quantize":
            raise Error(
                "a converted model only runs the deployed one. Calibrate, train or run in float the "
                "prepared model, and convert it again."
            )

    @torch.compiler.disable  # type: ignore[untyped-decorator]
    def __call__(self, *args: Any, **kwargs: Any) -> Any:  # noqa: ANN401
        refuse_tracing()
        device = self.parameter.device
        with as_deployed(), evaluating(self.model):
            run = Example.run(self, args, kwargs, rounds=True).named({}, None, None)
            outputs = self._model_for(run).run(to_numpy(run.inputs))
        pairs = zip(named_outputs(run.result).values(), outputs.values(), strict=True)
        return with_tensors(run.result, [(old, torch.from_numpy(new).to(device)) for old, new in pairs])

    def _model_for(self, run: Example) -> Model:
        fingerprint = self._fingerprint(run)
        if fingerprint not in self._models:
            words = _native.OptionWords()
            words.input_shapes = list(run.shapes.items())
            words.threads = self.threads
            compiled = compile_trained(run, words, _native.OutputPaths(), compares=False)
            self._models[fingerprint] = Model(compiled.model(), self.threads)
            if len(self._models) > _MOST_KEPT_MODELS:
                self._models.popitem(last=False)
        self._models.move_to_end(fingerprint)
        return self._models[fingerprint]

    def _fingerprint(self, run: Example) -> Hashable:
        """Give a cache key that covers everything that the compiled model depends on."""
        tape = run.tape
        constants = hashlib.blake2b()
        inputs = set(tape.inputs.values())
        for tensor in [self.parameter, *(one for slot, one in tape.sources.items() if slot not in inputs)]:
            constants.update(tensor.detach().cpu().contiguous().reshape(-1).view(torch.uint8).numpy().data)
        # If shapes depend on the data, the sizes among the arguments do too, and the file computes them.
        is_static = not tape.has_varying_shape
        calls = tuple((call.name, call.edge, repr(call.template) if is_static else "") for call in tape.calls)
        others = () if is_static else (run.plain_arguments(), repr([guard.value for guard in tape.guards]))
        types = tuple((name, tensor.dtype, tensor.shape) for name, tensor in run.inputs.items())
        return self.digest, constants.digest(), calls, others, types, tuple(tape.outputs.items())


def convert(model: M, *, threads: int | None = None) -> M:
    """Give a copy whose outputs are the deployed model's, byte for byte. It has no gradients.

    It compiles when it first runs, and again for each new shape or path.
    """
    converted: M = copy_of(prepared_of(model).model)  # type: ignore[assignment]
    return convert_in_place(converted, threads)


def convert_in_place(model: M, threads: int | None = None) -> M:
    prepared = prepared_of(model)
    prepared.check_calibrated()
    prepared.set_mode("quantize")
    prepared.__class__ = Converted
    vars(prepared).update(threads=thread_count(threads), _models=OrderedDict())
    return model.float().eval()
