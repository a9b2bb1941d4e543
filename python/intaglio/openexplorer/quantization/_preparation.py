"""The vendor's functions that prepare and convert a model. The variants are equivalent, and none traces."""

from collections.abc import Mapping
from enum import Enum
from typing import Any

import torch
from torch import Tensor, nn

import intaglio.torch
from intaglio._native import Error
from intaglio.openexplorer.quantization._settings import settings_for
from intaglio.torch._conversion import convert_in_place
from intaglio.torch._copies import copy_of
from intaglio.torch._module_scales import scales_by_module
from intaglio.torch._preparation import M, check_preparable, prepare_in_place
from intaglio.torch._prepared import prepared_of
from intaglio.torch._table import Scale


class PrepareMethod(Enum):
    EAGER = "eager"
    SYMBOLIC = "symbolic"
    JIT = "jit"
    JIT_STRIP = "jit_strip"


class ScaleView:
    """Stands in for `activation_post_process`. Its members are None unless the module's result is rounded."""

    def __init__(self, model: nn.Module, name: str) -> None:
        self._model, self._name = model, name

    def _scale(self) -> Scale | None:
        return scales_by_module(prepared_of(self._model).learned_table()).get(self._name, [None])[0]

    @property
    def scale(self) -> Tensor | None:
        return torch.tensor([scale.step]) if (scale := self._scale()) else None

    @property
    def zero_point(self) -> Tensor | None:
        return torch.tensor([scale.zero_point]) if (scale := self._scale()) else None

    @property
    def dtype(self) -> str | None:
        return f"qint{scale.bits}" if (scale := self._scale()) else None


def _prepare(model: M, qconfig_dict: Mapping[str, Any] | None, setters: object, *, inplace: bool) -> M:
    check_preparable(model)
    model = model if inplace else copy_of(model)
    settings = settings_for(model, qconfig_dict, setters)
    views: dict[int, ScaleView] = {}
    for name, module in list(model.named_modules()):
        # Modules that were given one observer by hand get one view, and so one scale.
        observer = module._modules.pop("activation_post_process", vars(module).get("activation_post_process"))
        if name and (observer is not None or not any(True for _ in module.children())):
            view = views.setdefault(id(module if observer is None else observer), ScaleView(model, name))
            vars(module)["activation_post_process"] = view
    return prepare_in_place(model, settings)


def prepare(
    model: M,
    example_inputs: object = None,
    qconfig_setter: object = None,
    method: PrepareMethod = PrepareMethod.JIT_STRIP,
    *,
    example_kw_inputs: object = None,
    check_result_dir: object = None,
    inplace: bool = False,
) -> M:
    return _prepare(model, None, qconfig_setter, inplace=inplace)


def prepare_qat_fx(
    model: M,
    qconfig_dict: Mapping[str, Any] | None = None,
    prepare_custom_config_dict: object = None,
    optimize_graph: bool = False,
    hybrid: bool = False,
    hybrid_dict: Mapping[str, Any] | None = None,
    opset_version: str = "hbdk3",
    example_inputs: object = None,
    qconfig_setter: object = None,
    verbose: int = 0,
) -> M:
    """The modules in `hybrid_dict` stay in float."""
    if not isinstance(qconfig_dict, Mapping | None):
        raise Error(f"qconfig_dict is a {type(qconfig_dict).__name__}. Give a dict, such as {{'': qconfig}}.")
    merged = dict(qconfig_dict or {})
    for key, selectors in (hybrid_dict or {}).items():
        merged[key] = dict(merged.get(key, ())) | dict.fromkeys(selectors)
    return _prepare(model, merged, qconfig_setter, inplace=False)


def prepare_qat(
    model: M,
    mapping: object = None,
    inplace: bool = False,
    optimize_graph: bool = False,
    hybrid: bool = False,
    example_inputs: object = None,
    qconfig_setter: object = None,
    verbose: int = 0,
) -> M:
    return _prepare(model, None, qconfig_setter, inplace=inplace)


def convert_fx(
    graph_module: M,
    inplace: bool = False,
    convert_custom_config_dict: object = None,
    _remove_qconfig: bool = True,
    fast_mode: bool = False,
) -> M:
    return convert_in_place(graph_module) if inplace else intaglio.torch.convert(graph_module)


def convert(
    module: M,
    mapping: object = None,
    inplace: bool = False,
    remove_qconfig: bool = True,
    fast_mode: bool = False,
) -> M:
    return convert_fx(module, inplace)


def fuse_modules(
    model: M, modules_to_fuse: object = None, inplace: bool = False, fuser_func: object = None
) -> M:
    """Fuse nothing, since the planner does all fusion. The modules and their names stay."""
    return model if inplace else copy_of(model)


def fuse_known_modules(mod_list: list[nn.Module], *args: object, **kwargs: object) -> list[nn.Module]:
    return mod_list


def fuse_fx(model: M, fuse_custom_config_dict: object = None) -> M:
    return model
