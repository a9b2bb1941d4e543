"""Models from ONNX Runtime's `quantize_dynamic`."""

import intaglio
import onnx
import pytest
from checks import assert_close, fresh_decibels, run_onnxruntime
from models import Builder, samples_for
from onnxruntime.quantization import QuantType, quantize_dynamic


@pytest.mark.parametrize("per_channel", [False, True])
def test_they_are_calibrated_again_for_integer_kernels(per_channel, tmp_path):
    b = Builder()
    features = b.op("Relu", b.conv(b.input("x", [1, 3, 8, 8]), 8, 3))
    tokens = b.op("Reshape", b.conv(features, 8), [1, 8, 64])
    source = b.model(y=b.op("Add", b.linear(tokens, 16), b.linear(tokens, 16)))
    source.graph.output[0].CopyFrom(
        onnx.helper.make_tensor_value_info("y", onnx.TensorProto.FLOAT, [1, 8, 16])
    )
    quantize_dynamic(source, tmp_path / "dynamic.onnx", per_channel=per_channel, weight_type=QuantType.QUInt8)
    model = onnx.load(tmp_path / "dynamic.onnx")
    assert {"ConvInteger", "MatMulInteger"} <= {node.op_type for node in model.graph.node}

    samples = samples_for(model, 12)
    compilation = intaglio.compile(model, samples[:10], precision="int8")
    assert compilation.info()["multiply_adds"].keys() == {"int8"}
    assert fresh_decibels(model, compilation, samples[10:]) > 28
    assert_close(
        run_onnxruntime(model, samples[0]), intaglio.compile(model, precision="float").run(samples[0]), 50
    )
