"""The vendor's older setters, which give modules their qconfigs. In a tuple of setters, the first wins."""

from collections.abc import Mapping
from dataclasses import dataclass

from torch import nn

from intaglio.openexplorer._missing import explain_missing
from intaglio.openexplorer.quantization import qconfig
from intaglio.openexplorer.quantization.qconfig import QConfig
from intaglio.torch._preparation import Selector, select_modules

__all__ = [
    "ModuleNameQconfigSetter",
    "calibration_8bit_weight_16bit_act_qconfig_setter",
    "default_calibration_qconfig_setter",
    "default_qat_fixed_act_qconfig_setter",
    "default_qat_qconfig_setter",
    "qat_8bit_weight_16bit_act_qconfig_setter",
    "qat_8bit_weight_16bit_fixed_act_qconfig_setter",
]

QConfigs = dict[str, QConfig | None]
"""Maps a module's name to its qconfig. None keeps the module in float."""


@dataclass(frozen=True)
class ModuleNameQconfigSetter:
    module_name_to_qconfig: Mapping[Selector, QConfig | None]

    def _qconfigs(self, model: nn.Module) -> QConfigs:
        """The entry for an inner module outranks the entry for an outer one, whatever their order."""
        entries = sorted(self.module_name_to_qconfig.items(), key=lambda entry: depth_of(entry[0]))
        return {name: config for selector, config in entries for name in select_modules(model, selector)}


def depth_of(selector: Selector) -> int:
    return selector.count(".") + 1 if isinstance(selector, str) and selector else 0


def _for_all(config: QConfig) -> ModuleNameQconfigSetter:
    return ModuleNameQconfigSetter({"": config})


default_calibration_qconfig_setter = _for_all(qconfig.default_calib_8bit_fake_quant_qconfig)
default_qat_qconfig_setter = _for_all(qconfig.default_qat_8bit_fake_quant_qconfig)
default_qat_fixed_act_qconfig_setter = _for_all(qconfig.default_qat_8bit_fixed_act_fake_quant_qconfig)
calibration_8bit_weight_16bit_act_qconfig_setter = _for_all(
    qconfig.default_calib_8bit_weight_16bit_act_fake_quant_qconfig
)
qat_8bit_weight_16bit_act_qconfig_setter = _for_all(
    qconfig.default_qat_8bit_weight_16bit_act_fake_quant_qconfig
)
qat_8bit_weight_16bit_fixed_act_qconfig_setter = _for_all(
    qconfig.default_qat_8bit_weight_16bit_fixed_act_fake_quant_qconfig
)

__getattr__ = explain_missing(__name__)
