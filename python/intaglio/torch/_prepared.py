"""The object that replaces the `forward` of a prepared model, and holds the model's scales."""

import copy
import hashlib
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from types import CodeType
from typing import Any, Literal, NoReturn

import torch
from torch import Tensor, distributed, nn
from torch.utils._pytree import tree_map_only

from intaglio._native import Error
from intaglio._values import log_notes
from intaglio.torch import _distributed
from intaglio.torch._calibration import Calibration
from intaglio.torch._functions import STUBS
from intaglio.torch._recorder import Recorder, users_line
from intaglio.torch._settings import Settings
from intaglio.torch._simulation import Grids, Simulation, factors_of
from intaglio.torch._table import Table, new_calls
from intaglio.torch._tape import Call, Guard, Reader, Tape, Watcher
from intaglio.torch._trees import named_arguments, named_outputs, named_tensors, with_tensors

Mode = Literal["float", "calibrate", "quantize"]
Args = tuple[Any, ...]

PARAMETER = "intaglio_scales"
# The parameter has a fixed size, since optimizers and DistributedDataParallel take it before paths are known.
MOST_LEARNED_GROUPS = 4096
MOST_TELLING_BATCHES = 8

_recorder: ContextVar[Recorder | None] = ContextVar("recorder", default=None)


def _refuse_replicas() -> NoReturn:
    """A replica would run the original model, on the original's device."""
    raise Error("nn.DataParallel cannot copy a prepared model to other GPUs. Use DistributedDataParallel.")


def refuse_tracing() -> None:
    # Before PyTorch 2.7 an export counts as compiling.
    is_exporting = getattr(torch.compiler, "is_exporting", torch.compiler.is_compiling)
    if torch.jit.is_tracing() or is_exporting():  # type: ignore[attr-defined,no-untyped-call]
        raise Error(
            "a prepared or converted model cannot be traced or exported. Give the model itself to "
            "intaglio.torch.compile or compile_model. For ONNX, compile with export={'qdq': path}."
        )


class Prepared:
    # Calibration batches from which Python may have taken a value. Compiling checks the file on them.
    telling_batches: tuple[Args, ...] = ()

    def __init__(self, model: nn.Module, settings: Settings) -> None:
        self.model = model
        self.settings = settings
        self.mode: Mode = "quantize"
        self._own_forward = model.__dict__.get("forward")
        self._calibration: Calibration | None = None
        self._batches_in_table = 0
        self._noted: set[str] = set()
        self._table = Table(settings)
        # These two are caches, computed from the table.
        self._grids: Grids | None = None
        self._digest: int | None = None

        device = next(model.parameters(), torch.empty(0)).device
        factors = torch.zeros(MOST_LEARNED_GROUPS, device=device)
        model.register_parameter(PARAMETER, nn.Parameter(factors, requires_grad=settings.learns))
        for module in list(model.modules())[1:]:
            module.register_forward_pre_hook(self._enter, prepend=True)
            module.register_forward_hook(self._leave, always_call=True)
        model.__dict__["forward"] = self
        model.__dict__["_replicate_for_data_parallel"] = _refuse_replicas
        if isinstance(model, torch.fx.GraphModule):
            model.__dict__["__deepcopy__"] = self._copy_model

    def __getstate__(self) -> dict[str, Any]:
        """A copy has the scales so far, but not the histograms or the batches."""
        table = self.table
        return {**self.__dict__, "_table": table, "_calibration": None, "_grids": None, "telling_batches": ()}

    @property
    def __wrapped__(self) -> Callable[..., Any]:
        """The user's `forward`. Under this name, `inspect.signature` finds it."""
        return self._own_forward or partial(type(self.model).forward, self.model)

    @property
    def __code__(self) -> CodeType:
        """`torch.export` reads this attribute before it calls `forward`."""
        return type(self.model).forward.__code__

    @property
    def parameter(self) -> Tensor:
        parameter: Tensor = getattr(self.model, PARAMETER)
        return parameter

    @property
    def table(self) -> Table:
        """The calibrated scales, without the factors that training has learned."""
        if self._calibration and self._calibration.batches != self._batches_in_table:
            self._batches_in_table = self._calibration.batches
            self._take(self._calibration.table())
        return self._table

    def learned_table(self) -> Table:
        return self.table.scaled(factors_of(self.parameter, self.table))

    def check_calibrated(self) -> None:
        if not self.table.known:
            raise Error("the model has no scales yet. Calibrate it, or load a checkpoint that has them.")

    def load(self, table: Table) -> None:
        self._calibration = None
        self._take(table)

    def set_mode(self, mode: Mode) -> None:
        if mode != self.mode:
            # Each rank has its own batches, so their weights would drift apart.
            if self._calibration and not (distributed.is_available() and distributed.is_initialized()):
                self._calibration.take_searched_weights(self.table)
            self.load(self.table)
        self.mode = mode

    @contextmanager
    def calibrating(self) -> Iterator[None]:
        """Calibrate within the block. If the block fails or is interrupted, the scales stay as they were."""
        self.set_mode("quantize")
        table, learned = self.table, self.parameter.detach().clone()
        self.set_mode("calibrate")
        try:
            yield
            self.set_mode("quantize")
        except BaseException:
            self.load(table)
            self.parameter.data.copy_(learned)
            self.mode = "quantize"
            raise

    def simulation(self) -> Simulation:
        table = self.table
        self._grids = self._grids or Grids(table, self.settings)
        return Simulation(self._grids, self.parameter)

    def synchronize(self, group: distributed.ProcessGroup | None) -> None:
        if self._calibration:
            self.load(self.table)
        if not _distributed.all_agree(self.digest, group, self.parameter.device):
            self._restart_from(_distributed.covering_all(self.learned_table(), group))

    @property
    def digest(self) -> int:
        table = self.table
        if self._digest is None:
            self._digest = int.from_bytes(hashlib.sha256(table.to_bytes()).digest()[:7], "little")
        return self._digest

    @torch.compiler.disable  # type: ignore[untyped-decorator]
    def __call__(self, *args: Any, **kwargs: Any) -> Any:  # noqa: ANN401
        if self.mode == "float":
            return self.__wrapped__(*args, **kwargs)
        refuse_tracing()
        if _recorder.get() is not None:
            raise Error(f"{users_line()} runs a prepared model inside another. Prepare only the outer one.")
        if self.mode == "calibrate":
            return self._calibrate(args, kwargs)
        return self.simulate(args, kwargs)[0]

    def record(
        self,
        args: Args,
        kwargs: Mapping[str, Any],
        reader: Reader | None = None,
        watcher: Watcher | None = None,
        *,
        known: Collection[str] = (),
        frozen: Sequence[Guard] | None = None,
        notes_lengths: bool = False,
    ) -> tuple[Any, Tape]:
        inputs = named_tensors(named_arguments(self.__wrapped__, args, kwargs))
        recorder = Recorder(
            self.model,
            inputs,
            known=known,
            reader=reader,
            watcher=watcher,
            frozen=frozen,
            notes_lengths=notes_lengths,
        )
        token = _recorder.set(recorder)
        try:
            with recorder:
                result = self.__wrapped__(*args, **kwargs)
        finally:
            _recorder.reset(token)
        return result, recorder.finish(named_outputs(result))

    def simulate(self, args: Args, kwargs: Mapping[str, Any]) -> tuple[Any, Tape]:
        simulation = self.simulation()
        result, tape = self.record(args, kwargs, simulation, known=self.table.known)
        if unplanned := new_calls(tape, self.table.known, is_training=self.model.training):
            self._add_path(tape, unplanned)
            if not self.model.training:
                again = tape.replay(self.simulation())
                pairs = zip(named_outputs(result).values(), again.values(), strict=True)
                result = with_tensors(result, pairs)
        if group := _distributed.training_group():
            self.synchronize(group)
            if not simulation.has_used_parameter:
                result = self._depending_on_parameter(result)
        return result, tape

    def _note(self, text: str) -> None:
        if text not in self._noted:
            self._noted.add(text)
            log_notes([text])

    def _copy_model(self, copies: dict[int, Any]) -> nn.Module:
        """Deep-copy a GraphModule, whose own `__deepcopy__` keeps only the members that its graph names."""
        twin = copies[id(self.model)] = object.__new__(type(self.model))
        vars(twin).update(copy.deepcopy(vars(self.model), copies))
        return twin

    def _take(self, table: Table) -> None:
        self._table = table
        self._grids = self._digest = None

    def _restart_from(self, table: Table) -> None:
        self._take(table)
        # Writing through `data` keeps a pending backward pass valid.
        self.parameter.data.zero_()

    def _calibrate(self, args: Args, kwargs: Mapping[str, Any]) -> Any:  # noqa: ANN401
        calibration = self._calibration or Calibration(self.settings)
        if self._calibration is None:
            self.telling_batches = ()
        result, tape = self.record(args, kwargs, calibration, known=calibration.known)
        depends_on_data = tape.has_live_guard or tape.has_varying_shape
        if depends_on_data and len(self.telling_batches) < MOST_TELLING_BATCHES:
            batch = tree_map_only(Tensor, lambda one: one.detach().to("cpu", copy=True), args)
            self.telling_batches += (batch,)
        if new_calls(tape, calibration.known, is_training=self.model.training):
            calibration.add_path(tape, self.model)
        calibration.add_batch(tape)
        if self._calibration is None:
            self._calibration, self._batches_in_table = calibration, 0
            self.parameter.data.zero_()
        return self._depending_on_parameter(result) if _distributed.training_group() else result

    def _add_path(self, tape: Tape, unplanned: list[Call]) -> None:
        earlier = self.learned_table()
        calibration = Calibration(earlier.settings if earlier.known else self.settings)
        calibration.add_path(tape, self.model)
        calibration.batches = 1
        table = earlier.joined(calibration.table(), widens=False) if earlier.known else calibration.table()
        self._restart_from(table)
        settled = table.scales_read_by(earlier.readings)
        rounded = [call for call in unplanned if table.scales_read_by([call.identity]) - settled]
        if rounded and not earlier.known:
            self._note("the model was not calibrated, so this one batch sets its scales. Calibrate it first")
        elif rounded:
            self._note(
                f"forward took a path that calibration did not see, at {rounded[0].key!r} "
                f"({rounded[0].line}). This one batch sets its scales. Calibrate with some that take it"
            )

    def _depending_on_parameter(self, result: Any) -> Any:  # noqa: ANN401
        """Give the scales a zero gradient, since DistributedDataParallel waits for one of each parameter."""
        trained = [tensor for tensor in named_outputs(result).values() if tensor.requires_grad]
        return with_tensors(result, [(tensor, tensor + 0 * self.parameter[0]) for tensor in trained])

    def _enter(self, module: nn.Module, args: Args) -> None:
        if recorder := _recorder.get():
            recorder.enter_module(module)
        elif self.mode == "float":
            return
        elif torch._C._current_graph_task_id() != -1:
            raise Error(
                f"the backward pass runs {type(module).__name__} again, as gradient checkpointing does, and "
                "it would not be rounded as it was at first. Turn checkpointing off."
            )
        elif "outside" not in self._noted:
            self._noted.add("outside")
            self._note(
                f"{users_line()} calls a {type(module).__name__} from outside the prepared model's forward, "
                "where it runs in float. Call the model itself, or prepare a module whose forward does this"
            )

    def _leave(self, module: nn.Module, args: Args, result: object) -> object:
        recorder = _recorder.get()
        if recorder is None:
            return result
        try:
            stubs = (STUBS[kind.__name__] for kind in type(module).__mro__ if kind.__name__ in STUBS)
            stub = next(stubs, None)
            return stub(result) if stub and isinstance(result, Tensor) else result
        finally:
            recorder.leave_module()


def prepared_of(model: nn.Module) -> Prepared:
    """Find a model's `Prepared`, also inside a wrapper such as DistributedDataParallel."""
    inner: object = model
    while isinstance(inner, nn.Module):
        if isinstance(forward := inner.__dict__.get("forward"), Prepared):
            return forward
        inner = inner._modules.get("module", inner._modules.get("_orig_mod"))
    for name, module in model.named_modules() if isinstance(model, nn.Module) else ():
        if isinstance(module.__dict__.get("forward"), Prepared):
            raise Error(
                f"this {type(model).__name__} is not prepared, but its module {name!r} is. Give that."
            )
    raise Error(f"this {type(model).__name__} is not prepared. Use the model that prepare() gives back.")
