"""Stands in for `horizon_plugin_pytorch.quantization`."""

from intaglio.openexplorer._missing import explain_missing
from intaglio.openexplorer.march import March
from intaglio.openexplorer.quantization._compilation import check_model, compile_model
from intaglio.openexplorer.quantization._preparation import (
    PrepareMethod,
    convert,
    convert_fx,
    fuse_fx,
    fuse_known_modules,
    fuse_modules,
    prepare,
    prepare_qat,
    prepare_qat_fx,
)
from intaglio.openexplorer.quantization.fake_quantize import FakeQuantize, FakeQuantState, set_fake_quantize
from intaglio.openexplorer.quantization.observer_v2 import (
    FixedScaleObserver,
    HistogramObserver,
    KLObserver,
    MinMaxObserver,
    MixObserver,
    MSEObserver,
    PercentileObserver,
)
from intaglio.openexplorer.quantization.qconfig import (
    QConfig,
    get_default_calib_qconfig,
    get_default_qat_out_qconfig,
    get_default_qat_qconfig,
    get_default_qconfig,
    get_qconfig,
)
from intaglio.openexplorer.quantization.stubs import DeQuantStub, QuantStub

__all__ = [
    "DeQuantStub", "FakeQuantState", "FakeQuantize", "FixedScaleObserver", "HistogramObserver", "KLObserver",
    "MSEObserver", "March", "MinMaxObserver", "MixObserver", "PercentileObserver", "PrepareMethod", "QConfig",
    "QuantStub", "check_model", "compile_model", "convert", "convert_fx", "fuse_fx", "fuse_known_modules",
    "fuse_modules", "get_default_calib_qconfig", "get_default_qat_out_qconfig", "get_default_qat_qconfig",
    "get_default_qconfig", "get_qconfig", "prepare", "prepare_qat", "prepare_qat_fx", "set_fake_quantize",
]  # fmt: skip
__getattr__ = explain_missing(__name__)
