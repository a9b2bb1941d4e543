"""What the vendor's qconfigs say of a module's result. Weights are always int8, for each output channel."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import torch

from intaglio._native import Error
from intaglio.openexplorer._missing import explain_missing
from intaglio.openexplorer.dtype import qint8, qint16, qint32
from intaglio.openexplorer.quantization import observer_v2
from intaglio.openexplorer.quantization.fake_quantize import FakeQuantize

__all__ = [
    "QConfig",
    "default_calib_8bit_fake_quant_qconfig",
    "default_calib_8bit_weight_16bit_act_fake_quant_qconfig",
    "default_calib_8bit_weight_32bit_out_fake_quant_qconfig",
    "default_qat_8bit_fake_quant_qconfig",
    "default_qat_8bit_fixed_act_fake_quant_qconfig",
    "default_qat_8bit_lsq_quant_qconfig",
    "default_qat_8bit_weight_16bit_act_fake_quant_qconfig",
    "default_qat_8bit_weight_16bit_fixed_act_fake_quant_qconfig",
    "default_qat_8bit_weight_32bit_out_fake_quant_qconfig",
    "get_default_calib_qconfig",
    "get_default_qat_out_qconfig",
    "get_default_qat_qconfig",
    "get_default_qconfig",
    "get_qconfig",
]

_OBSERVERS = {
    "min_max": observer_v2.MinMaxObserver,
    "fixed_scale": observer_v2.FixedScaleObserver,
    "clip": observer_v2.MinMaxObserver,
    "clip_std": observer_v2.MixObserver,
    "percentile": observer_v2.PercentileObserver,
    "mse": observer_v2.MSEObserver,
    "kl": observer_v2.KLObserver,
    "mix": observer_v2.MixObserver,
}


def dtype_of(rounding: FakeQuantize) -> object:
    return rounding.options.get("dtype", qint8)


def precision_of(dtype: object) -> str:
    words = {qint8: "int8", qint16: "int16", qint32: "float", torch.qint8: "int8"}
    if dtype in (None, torch.float16, torch.float32):
        return "float"
    if dtype not in words:
        raise Error(f"the dtype is {dtype!r}. Give qint8, qint16 or torch.float32.")
    return words[dtype]


def check_weight_dtype(dtype: object) -> None:
    if dtype not in (None, qint8, torch.qint8):
        raise Error(f"the weights' dtype is {dtype!r}, but training rounds all weights to qint8. Give that.")


@dataclass(frozen=True)
class QConfig:
    """Without an `output` or its alias `activation`, the result is rounded only if a reader needs codes."""

    activation: FakeQuantize | None = None
    weight: object = None
    input: FakeQuantize | None = None
    output: FakeQuantize | None = None

    def __call__(self) -> "QConfig":
        """Scripts use the presets both as objects and as functions."""
        return self

    @property
    def _result(self) -> FakeQuantize | None:
        return self.output or self.activation

    def _with_result(self, **options: Any) -> "QConfig":  # noqa: ANN401
        earlier = self._result.options if self._result else {}
        return replace(self, activation=None, output=FakeQuantize(**{**earlier, **options}))


def get_default_qconfig(
    activation_fake_quant: str | None = "fake_quant",
    weight_fake_quant: str | None = "fake_quant",
    activation_observer: str | type[observer_v2.Observer] | None = "min_max",
    weight_observer: str | None = "min_max",
    activation_qkwargs: Mapping[str, Any] | None = None,
    weight_qkwargs: Mapping[str, Any] | None = None,
) -> QConfig:
    check_weight_dtype((weight_qkwargs or {}).get("dtype"))
    if activation_fake_quant is None or activation_observer is None:
        return QConfig()
    observer = (
        _OBSERVERS.get(activation_observer) if isinstance(activation_observer, str) else activation_observer
    )
    if observer is None:
        raise Error(f"there is no observer {activation_observer!r}. Give one of {list(_OBSERVERS)}.")
    return QConfig(FakeQuantize(observer=observer, **(activation_qkwargs or {})))


def get_qconfig(
    observer: type[observer_v2.Observer] = observer_v2.MinMaxObserver,
    in_dtype: object = None,
    weight_dtype: object = qint8,
    out_dtype: object = qint8,
    fix_scale: bool = False,
) -> QConfig:
    check_weight_dtype(weight_dtype)
    options = {"averaging_constant": 0} if fix_scale else {}
    return QConfig(
        input=None if in_dtype is None else FakeQuantize(observer=observer, dtype=in_dtype, **options),
        output=None if out_dtype is None else FakeQuantize(observer=observer, dtype=out_dtype, **options),
    )


def get_default_qat_qconfig(dtype: object = qint8, **options: Any) -> QConfig:  # noqa: ANN401
    return get_default_qconfig(activation_qkwargs={"dtype": dtype, **options.get("activation_qkwargs", {})})


def get_default_calib_qconfig(
    dtype: object = qint8, calib_qkwargs: Mapping[str, Any] | None = None
) -> QConfig:
    options = {"dtype": dtype, **(calib_qkwargs or {})}
    return get_default_qconfig(activation_observer="percentile", activation_qkwargs=options)


def get_default_qat_out_qconfig(dtype: object = qint8, **options: Any) -> QConfig:  # noqa: ANN401
    return QConfig()


default_calib_8bit_fake_quant_qconfig = get_default_calib_qconfig()
default_calib_8bit_weight_16bit_act_fake_quant_qconfig = get_default_calib_qconfig(qint16)
default_calib_8bit_weight_32bit_out_fake_quant_qconfig = QConfig()
default_qat_8bit_fake_quant_qconfig = get_default_qat_qconfig()
default_qat_8bit_lsq_quant_qconfig = get_default_qat_qconfig()
default_qat_8bit_weight_16bit_act_fake_quant_qconfig = get_default_qat_qconfig(qint16)
default_qat_8bit_weight_32bit_out_fake_quant_qconfig = QConfig()
default_qat_8bit_fixed_act_fake_quant_qconfig = get_qconfig(fix_scale=True)
default_qat_8bit_weight_16bit_fixed_act_fake_quant_qconfig = get_qconfig(out_dtype=qint16, fix_scale=True)

__getattr__ = explain_missing(__name__)
