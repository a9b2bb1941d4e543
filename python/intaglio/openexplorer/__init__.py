"""Stands in for OpenExplorer's `horizon_tc_ui` and `horizon_plugin_pytorch`, and holds `hbdk4` and `hmct`.

Everything runs on this CPU, and what is compiled is an .itg file. The plugin's modules need PyTorch.
"""

from intaglio import __version__
from intaglio.openexplorer._missing import explain_missing as _explain_missing
from intaglio.openexplorer._runtimes import HBRuntime, NodeArg, compile_config
from intaglio.openexplorer.hb_onnxruntime import HB_ONNXRuntime
from intaglio.openexplorer.march import March, get_march, set_march

__all__ = [
    "HBRuntime",
    "HB_ONNXRuntime",
    "March",
    "NodeArg",
    "__version__",
    "compile_config",
    "get_march",
    "set_march",
]
__getattr__ = _explain_missing(
    __name__, ["FCOSMultiStrideCatFilter", "filter", "get_annotation", "set_annotation"]
)
