"""The vendor's newer setter. It starts from one qconfig, which its templates change in turn."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Protocol

from torch import nn

from intaglio._values import log_notes
from intaglio.openexplorer._missing import explain_missing
from intaglio.openexplorer.dtype import qint8
from intaglio.openexplorer.quantization.fake_quantize import FakeQuantize
from intaglio.openexplorer.quantization.observer_v2 import FixedScaleObserver
from intaglio.openexplorer.quantization.qconfig import (
    QConfig,
    check_weight_dtype,
    get_qconfig,
)
from intaglio.openexplorer.quantization.qconfig_template import QConfigs, depth_of
from intaglio.torch._preparation import select_modules

__all__ = ["ConvDtypeTemplate", "MatmulDtypeTemplate", "ModuleNameTemplate", "QconfigSetter", "get_qconfig"]


class _Template(Protocol):
    def _change(self, model: nn.Module, configs: dict[str, QConfig]) -> None: ...


@dataclass(frozen=True)
class ModuleNameTemplate:
    """A value is a dtype, or has "dtype" and "threshold", which may be dicts by "input" and "output"."""

    module_name_to_dtype: Mapping[str, Any]
    freeze: bool = False

    def _change(self, model: nn.Module, configs: dict[str, QConfig]) -> None:
        entries = sorted(self.module_name_to_dtype.items(), key=lambda entry: depth_of(entry[0]))
        for selector, value in entries:
            given = value if isinstance(value, Mapping) else {"dtype": value}
            dtypes, thresholds = _by_side(given.get("dtype")), _by_side(given.get("threshold"))
            check_weight_dtype(dtypes.get("weight"))
            if thresholds.get("input") is not None:
                log_notes(
                    [f"the input threshold of {selector!r} has no effect. Give it to the module before"]
                )
            for name in select_modules(model, selector):
                configs[name] = _changed(configs[name], dtypes.get("output"), thresholds.get("output"))
                if dtypes.get("input") is not None:
                    configs[name] = replace(configs[name], input=FakeQuantize(dtype=dtypes["input"]))


def _by_side(value: object) -> Mapping[str, Any]:
    return value if isinstance(value, Mapping) else {"output": value}


def _changed(config: QConfig, dtype: object, threshold: float | None) -> QConfig:
    config = config if dtype is None else config._with_result(dtype=dtype)
    if threshold is None:
        return config
    # It becomes a scale only at the end, since a later template may change the dtype.
    return config._with_result(observer=FixedScaleObserver, threshold=threshold)


@dataclass(frozen=True)
class ConvDtypeTemplate:
    input_dtype: object = qint8
    weight_dtype: object = qint8
    prefix: Sequence[str] | None = None

    def _change(self, model: nn.Module, configs: dict[str, QConfig]) -> None:
        check_weight_dtype(self.weight_dtype)
        modules = dict(model.named_modules())
        for name in (name for selector in self.prefix or [""] for name in select_modules(model, selector)):
            if isinstance(modules[name], nn.modules.conv._ConvNd | nn.Linear):
                configs[name] = replace(configs[name], input=FakeQuantize(dtype=self.input_dtype))


@dataclass(frozen=True)
class MatmulDtypeTemplate:
    """A product of two activations is not a module, so it reads what the modules before it give."""

    input_dtypes: object = None
    prefix: Sequence[str] | None = None

    def _change(self, model: nn.Module, configs: dict[str, QConfig]) -> None:
        log_notes(
            ["MatmulDtypeTemplate has no effect here. Set the dtypes of the modules that feed the product"]
        )


@dataclass(frozen=True)
class QconfigSetter:
    reference_qconfig: QConfig
    templates: Sequence[_Template] = ()
    enable_optimize: bool = True
    save_dir: object = None

    def _qconfigs(self, model: nn.Module) -> QConfigs:
        configs = {name: self.reference_qconfig for name, _ in model.named_modules()}
        for template in self.templates:
            template._change(model, configs)
        return dict(configs)


__getattr__ = explain_missing(__name__)
