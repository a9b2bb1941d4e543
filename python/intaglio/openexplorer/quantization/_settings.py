"""Translates the vendor's several ways of giving qconfigs into the settings of `intaglio.torch`."""

from collections.abc import Mapping
from typing import Any

from torch import nn

from intaglio._native import Error
from intaglio.openexplorer.dtype import qint32
from intaglio.openexplorer.march import get_march
from intaglio.openexplorer.quantization.fake_quantize import FakeQuantize
from intaglio.openexplorer.quantization.observer_v2 import fixed_range
from intaglio.openexplorer.quantization.qconfig import (
    QConfig,
    check_weight_dtype,
    default_qat_8bit_fake_quant_qconfig,
    dtype_of,
    precision_of,
)
from intaglio.openexplorer.quantization.qconfig_template import ModuleNameQconfigSetter, QConfigs
from intaglio.openexplorer.quantization.stubs import QuantStub
from intaglio.torch._settings import ModuleRule, Settings


def settings_for(model: nn.Module, qconfig_dict: Mapping[str, Any] | None, setters: object) -> Settings:
    configs: QConfigs = {name: default_qat_8bit_fake_quant_qconfig for name, _ in model.named_modules()}
    for setter in reversed(setters if isinstance(setters, list | tuple) else [setters] if setters else []):
        if not hasattr(setter, "_qconfigs"):
            raise Error(
                f"qconfig_setter holds {setter!r}. Give a setter from qconfig_template or qconfig_setter."
            )
        configs.update(setter._qconfigs(model))
    configs.update(_from_dict(model, qconfig_dict or {}))
    own = {
        name: vars(module)["qconfig"] for name, module in model.named_modules() if "qconfig" in vars(module)
    }
    configs.update(ModuleNameQconfigSetter(own)._qconfigs(model))

    rules = {name: _rule(name, module, configs[name]) for name, module in model.named_modules()}
    whole = rules[""]
    precision = whole.gives or "int8"
    ranges = whole.range if whole.range and not whole.has_fixed_range else "min-max"
    usual = ModuleRule(gives=precision, range=ranges)
    return Settings(
        march=get_march(),
        precision=precision,
        activation_scales="per-tensor",
        symmetric=True,
        ranges=ranges,
        rules={name: rule.without(usual) for name, rule in rules.items() if rule != usual},
    )


def _from_dict(model: nn.Module, qconfig_dict: Mapping[str, Any]) -> QConfigs:
    if unknown := [key for key in qconfig_dict if key not in ("", "module_type", "module_name")]:
        raise Error(
            f"qconfig_dict has the key {unknown[0]!r}. Its keys are '', 'module_type' and 'module_name'."
        )
    configs = {name: qconfig_dict[""] for name, _ in model.named_modules() if "" in qconfig_dict}
    for kind, config in dict(qconfig_dict.get("module_type", ())).items():
        if not isinstance(kind, type):
            raise Error(
                f"module_type holds {kind!r}. Give classes of modules, and names under 'module_name'. A "
                "function takes the qconfig of the module that calls it."
            )
        if any(isinstance(module, kind) for module in model.modules()):
            configs.update(ModuleNameQconfigSetter({kind: config})._qconfigs(model))
    return configs | ModuleNameQconfigSetter(dict(qconfig_dict.get("module_name", ())))._qconfigs(model)


def _rule(name: str, module: nn.Module, config: object) -> ModuleRule:
    if config is None:
        return ModuleRule(reads="float")
    if not isinstance(config, QConfig):
        raise Error(f"the qconfig of {name!r} is {config!r}. Give one from our quantization.qconfig.")
    if isinstance(config.weight, FakeQuantize):
        check_weight_dtype(dtype_of(config.weight))
    reads = precision_of(dtype_of(config.input)) if config.input else None
    if config._result is None:
        return ModuleRule(reads=reads)
    gives = precision_of(dtype_of(config._result))
    if gives == "float":
        # The module runs in float, unless it sets an input type or gives qint32, as a last convolution does.
        return ModuleRule(reads=reads or (None if dtype_of(config._result) == qint32 else "float"))
    half = 2 ** (int(gives.removeprefix("int")) - 1)
    if isinstance(module, QuantStub) and module.scale is not None:
        return ModuleRule(reads, gives, fixed_range(float(module.scale), half), learns=False)
    return ModuleRule(reads, gives, config._result.observer._range_words(half), config._result._learns)
