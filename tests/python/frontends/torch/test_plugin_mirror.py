"""Scripts for horizon_plugin_pytorch, with other imports."""

import subprocess
import sys
from pathlib import Path

import intaglio
import intaglio.openexplorer as horizon
import intaglio.torch as it
import pytest
import torch
from checks import step_ops
from intaglio.openexplorer.dtype import qint8, qint16
from intaglio.openexplorer.fx.jit_scheme import Tracer
from intaglio.openexplorer.hbdk4 import compiler
from intaglio.openexplorer.nn.quantized import FloatFunctional
from intaglio.openexplorer.qtensor import QTensor
from intaglio.openexplorer.quantization import (
    FakeQuantState,
    QuantStub,
    compile_model,
    convert_fx,
    hbdk4,
    prepare,
    prepare_qat_fx,
    qconfig,
    qconfig_setter,
    qconfig_template,
    set_fake_quantize,
)
from intaglio.openexplorer.quantization.observer_v2 import KLObserver
from intaglio.openexplorer.utils.fx_helper import wrap
from torch import nn
from torch.ao.quantization import DeQuantStub
from torch_networks import assert_codes_agree, closeness, images, refused, train

INT8 = qconfig.default_qat_8bit_fake_quant_qconfig
INT16 = qconfig.default_qat_8bit_weight_16bit_act_fake_quant_qconfig


@pytest.fixture(autouse=True)
def _no_march_is_left_set():
    yield
    horizon.set_march(None)


def calibrate(model, batches):
    set_fake_quantize(model.eval(), FakeQuantState.CALIBRATION)
    with torch.no_grad():
        for batch in batches:
            model(batch)
    set_fake_quantize(model, FakeQuantState.VALIDATION)
    return model


def scale_of(module):
    return module.activation_post_process.scale.item()


class Joining(nn.Module):
    """Each branch passes a stub into each of two concatenations, which are the outputs."""

    def __init__(self):
        super().__init__()
        self.branches = nn.ModuleList(nn.Conv2d(3, 8, 3) for _ in range(3))
        self.keys, self.values = (nn.ModuleList(QuantStub() for _ in range(3)) for _ in range(2))

    def forward(self, x):
        features = [branch(x) * (1 + index) for index, branch in enumerate(self.branches)]
        return [
            torch.cat([stub(feature) for stub, feature in zip(stubs, features, strict=True)], 1)
            for stubs in (self.keys, self.values)
        ]


@pytest.mark.parametrize("march", [None, "bernoulli2"])
@pytest.mark.parametrize("by_name", [{}, {"keys.0": INT8(), "keys.1": INT8}, [("values", INT8)]])
def test_stubs_that_meet_in_a_cat_share_a_scale(march, by_name):
    horizon.set_march(march)
    model = calibrate(prepare_qat_fx(Joining(), {"": INT8(), "module_name": by_name}), images())
    assert len({scale_of(stub) for stub in [*model.keys, *model.values]}) == 1

    x = images(1)[0]
    compilation = it.compile(model, x)
    assert "requantize" not in step_ops(compilation)
    assert_codes_agree(compilation)
    for simulated, deployed in zip(model(x), convert_fx(model)(x), strict=True):
        codes = deployed / scale_of(model.keys[0])
        assert torch.allclose(codes, codes.round(), atol=1e-3)
        assert closeness(simulated, deployed) > 60


@wrap()
def doubled(x):
    return x * 2


class Stubbed(nn.Module):
    def __init__(self):
        super().__init__()
        self.quant, self.dequant = QuantStub(scale=1 / 32), DeQuantStub()
        self.first, self.second, self.last, self.after = (nn.Conv2d(n, 8, 1) for n in (3, 8, 8, 8))
        self.add = FloatFunctional()

    def forward(self, x):
        x = self.first(self.quant(x)).relu_()
        with Tracer.dynamic_block(self, "loop"):
            x = self.add.add(self.second(x), x)
        return doubled(self.after(self.dequant(self.last(x))))


def test_a_script_goes_from_calibration_to_a_file(notes):
    horizon.set_march(horizon.March.NASH_E)
    x, float_model = images(1, batch=32)[0], Stubbed()
    model = calibrate(prepare(float_model, x, qconfig_template.default_calibration_qconfig_setter), images())
    trained = prepare(float_model, x, (qconfig_template.default_qat_qconfig_setter,))
    trained.load_state_dict(model.state_dict())
    assert scale_of(trained.add) == scale_of(model.add)
    set_fake_quantize(trained, FakeQuantState.QAT)
    train(trained, images())
    assert scale_of(trained.add) != scale_of(model.add)
    assert scale_of(trained.quant) == 1 / 32
    assert "after" not in assert_codes_agree(it.compile(trained, x))
    assert notes() == ""

    compiler.save(hbdk4.export(trained, (x,), input_names=["image"], output_names=("heat",)), "qat.bc")
    compiler.compile(compiler.convert(compiler.load("qat.bc"), "nash-e"), "model.hbm", "nash-e", opt=2)
    assert "Intaglio cannot write a .hbm file" in notes()
    converted = convert_fx(trained)
    assert compile_model(converted, [x], "old.hbm", march="bayes") == 0
    assert "prepared for nash-e, not bayes" in notes()
    assert sorted(path.name for path in Path().iterdir()) == ["model.itg", "old.itg", "qat.itg"]
    assert intaglio.load("model.itg").run({"image": x})["heat"].tobytes() == converted(x).numpy().tobytes()


def with_own_qconfig():
    model = Stubbed()
    model.add.qconfig = INT16
    return prepare_qat_fx(model, {"module_name": {"add": INT8}})


def with_templates():
    templates = [qconfig_setter.ModuleNameTemplate({"add": {"dtype": qint16, "threshold": 8.0}, "": qint8})]
    return prepare(Stubbed(), qconfig_setter=qconfig_setter.QconfigSetter(qconfig.get_qconfig(), templates))


def with_setters():
    first = qconfig_template.ModuleNameQconfigSetter({"add": INT16})
    return prepare(Stubbed(), qconfig_setter=(first, qconfig_template.default_qat_qconfig_setter))


def with_types():
    return prepare_qat_fx(Stubbed(), {"module_type": [(FloatFunctional, INT16), (nn.LSTM, None)]})


@pytest.mark.parametrize("prepared", [with_own_qconfig, with_templates, with_setters, with_types])
def test_each_way_to_give_a_qconfig_works(prepared):
    model = calibrate(prepared(), images(2))
    assert model.add.activation_post_process.dtype == qint16
    assert model.first.activation_post_process.dtype == qint8
    assert (scale_of(model.add) == 8 / 32768) == (prepared is with_templates)


def test_observers_that_are_shared_by_hand_share_a_scale():
    model = prepare_qat_fx(Stubbed())
    model.add.activation_post_process = model.first.activation_post_process
    scales = it.fixed_scales(calibrate(model, images(2)))
    assert scales["add"] == scales["first"] != scales["quant"]


def test_a_qtensor_is_its_values():
    tensor = QTensor(torch.tensor([0.5, -100.0]), torch.tensor([0.25]), qint8)
    assert tensor.int_repr().tolist() == [2, -128]
    assert tensor.q_scale().item() == 0.25
    assert type(tensor.dequantize()) is type(tensor + 1) is torch.Tensor


def test_a_name_that_is_missing_gives_the_alternative():
    with pytest.raises(ImportError, match="intaglio bench"):
        from intaglio.openexplorer.quantization import perf_model  # noqa: F401
    with pytest.raises(ImportError, match="'qdq'"):
        from intaglio.openexplorer.utils import onnx_helper  # noqa: F401
    with pytest.raises(ImportError, match="Use qint8 or qint16"):
        _ = horizon.dtype.qint4
    assert not hasattr(horizon, "nothing")
    with refused("Its keys are"):
        prepare_qat_fx(Stubbed(), {"module_names": {}})


def test_only_the_plugins_modules_need_torch():
    modules = "h.hb_runtime, h.utils.tool_utils, h.data.transformer, h.hbdk4.compiler.onnx, h.hmct.api"
    script = (
        f"import sys, intaglio.openexplorer as h; {modules}; print(h.__version__, 'torch' in sys.modules)"
    )
    printed = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    ).stdout
    assert printed.split() == [intaglio.__version__, "False"]


def test_a_template_may_set_what_a_module_reads():
    template = qconfig_setter.ModuleNameTemplate({"1": {"dtype": {"input": qint16, "weight": qint8}}})
    setter = qconfig_setter.QconfigSetter(
        qconfig.get_default_qconfig(activation_observer=KLObserver), [template]
    )
    model = prepare(nn.Sequential(nn.Conv2d(3, 4, 1), nn.Conv2d(4, 4, 3)), None, setter)
    it.calibrate(model, images(1))
    assert it.fixed_scales(model)["0"]["dtype"] == "qint16"


@pytest.mark.parametrize(
    ("action", "message"),
    [
        (lambda: qconfig.get_qconfig(weight_dtype=qint16), "all weights to qint8"),
        (lambda: qconfig.get_default_qconfig(weight_qkwargs={"dtype": qint16}), "all weights to qint8"),
        (lambda: prepare_qat_fx(Stubbed(), INT8), "Give a dict"),
        (lambda: prepare_qat_fx(Stubbed(), {"module_type": [(torch.add, None)]}), "Give classes of modules"),
    ],
)
def test_a_qconfig_that_cannot_be_followed_is_refused(action, message):
    with refused(message):
        action()


def test_a_threshold_holds_when_a_later_template_changes_the_dtype():
    templates = [
        qconfig_setter.ModuleNameTemplate({"0": {"threshold": 4.0}}),
        qconfig_setter.ModuleNameTemplate({"0": qint16}),
    ]
    setter = qconfig_setter.QconfigSetter(qconfig.get_default_qconfig(), templates)
    model = prepare(nn.Sequential(nn.Conv2d(3, 4, 1), nn.Conv2d(4, 4, 3)), None, setter)
    it.calibrate(model, images(1))
    assert it.fixed_scales(model)["0"]["threshold"] == pytest.approx(4.0)
