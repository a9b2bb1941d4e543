"""The forms that exporters give a model: functions, branches, other float types and layouts."""

import intaglio
import numpy as np
import onnx
import pytest
from checks import (
    assert_close,
    assert_same_bytes,
    check_float,
    check_quantized,
    raises_naming,
    run_everywhere,
    run_onnxruntime,
    step_ops,
)
from models import Builder, noise, samples_for, small_model
from onnx import TensorProto, helper, numpy_helper

HEADER = '<ir_version: 10, opset_import: ["": 18, "local": 1]>'
FUNCTION = '<domain: "local", opset_import: ["": 18, "local": 1]>'


def parsed(body, *functions, inputs="float[2, 3] x"):
    text = f"{HEADER} model ({inputs}) => (y) {{ {body} }}"
    return onnx.parser.parse_model("\n".join([text, *(f"{FUNCTION} {function}" for function in functions)]))


def check_gives(model, wanted):
    x = noise(2, 3)
    found = run_everywhere(intaglio.compile(model, precision="float"), {"x": x})
    assert_close({"y": np.float32(wanted(x))}, found)


SCALE = "Scale <by: float = 3.0> (a) => (b) { k = Constant <value_float: float = @by> () b = Mul(a, k) }"


@pytest.mark.parametrize("in_side_file", [False, True])
def test_any_byte_but_zero_is_a_true_constant(in_side_file):
    model = parsed("ones = Cast <to = 1> (mask) y = Mul(x, ones)")
    model.graph.initializer.append(
        helper.make_tensor("mask", TensorProto.BOOL, [3], b"\x00\x80\x01", raw=True)
    )
    onnx.save(model, "model.onnx", save_as_external_data=in_side_file, size_threshold=0)
    check_gives("model.onnx", lambda x: x * [0, 1, 1])


def test_nested_functions_pass_attributes_on_and_fall_back_to_defaults():
    twice = "Twice <factor> (b) => (a) { k = local.Scale <by: float = @factor> (b) a = local.Scale(k) }"
    body = "k = local.Twice <factor = 2.0> (x) b = local.Twice(x) y = Add(k, b)"
    check_gives(parsed(body, twice, SCALE), lambda x: 6 * x + 9 * x)


@pytest.mark.parametrize("taken", ["F/w", "F/b"])
def test_a_functions_names_stay_apart_from_the_graphs(taken):
    body = f'"{taken}" = Exp(x) a = local.F(x) y = Add(a, "{taken}")'
    check_gives(
        parsed(body, "F (a) => (b) { w = Neg(a) b = Relu(w) }"), lambda x: np.exp(x) - np.minimum(x, 0)
    )


def test_overloads():
    model = parsed(
        "a = local.F(x) y = local.F(a)", "F (a) => (b) { b = Neg(a) }", "F (a) => (b) { b = Exp(a) }"
    )
    for node, function, overload in zip(model.graph.node, model.functions, ["z", "a"], strict=True):
        node.overload = function.overload = overload
    check_gives(model, lambda x: np.exp(-x))


def test_a_function_with_absent_inputs_and_outputs():
    clip = "F (a, low, high) => (b, c, d) { b = Neg(a) c = Clip(a, low, high) d = Det(a) }"
    body = "k = Constant <value_float = 0.5> () a, b = local.F(x, , k) y = Add(a, b)"
    check_gives(parsed(body, clip), lambda x: np.minimum(x, 0.5) - x)


def test_a_function_that_calls_itself_is_refused():
    with raises_naming("call themselves"):
        intaglio.compile(parsed("y = local.F(x)", "F (a) => (b) { b = local.F(a) }"), precision="float")


BRANCHES = "<then_branch = yes () => (r) { r = local.Scale(x) }, else_branch = no () => (r) { r = Neg(x) }>"


@pytest.mark.parametrize("condition, factor", [(0, -1), (1, 3)])
def test_if_on_a_constant(condition, factor):
    body = f"c = Constant <value = bool {{{condition}}}> () y = If {BRANCHES} (c)"
    check_gives(parsed(body, SCALE), lambda x: factor * x)


@pytest.mark.parametrize("rows", [2, "<=5"])
@pytest.mark.parametrize("columns, factor", [(3, 3), (4, -1)])
def test_if_on_a_shape_inside_a_function(columns, factor, rows):
    body = "s = Shape(x) i = Constant <value_int = 1> () n = Gather(s, i)"
    body += f" k = Constant <value_int = {columns}> ()"
    function = f"F (x) => (y) {{ {body} c = Equal(n, k) y = If {BRANCHES} (c) }}"
    model = parsed("y = local.F(x)", function, SCALE, inputs="float[n, 3] x")
    compilation = intaglio.compile(model, input_shapes={"x": (rows, 3)}, precision="float")
    assert_close({"y": factor * noise(2, 3)}, run_everywhere(compilation, {"x": noise(2, 3)}))


def test_the_branch_not_taken_may_hold_anything():
    branches = BRANCHES.replace("Neg", "Det")
    check_gives(parsed(f"c = Constant <value = bool {{1}}> () y = If {branches} (c)", SCALE), lambda x: 3 * x)


@pytest.mark.parametrize("condition, factor", [(False, -1), (True, 3)])
def test_if_on_the_data(condition, factor):
    model = parsed(f"y = If {BRANCHES} (c)", SCALE, inputs="float[2] x, bool c")
    found = run_everywhere(
        intaglio.compile(model, precision="float"), {"x": noise(2), "c": np.array(condition)}
    )
    assert_close({"y": factor * noise(2)}, found)


@pytest.mark.parametrize("rows", [0, 1, 5])
def test_a_guard_against_having_no_rows(rows):
    branches = """<then_branch = none () => (float[1] a) { a = Constant <value = float[1] {7}> () },
                   else_branch = some () => (float[n] b) { b = Neg(x) }>"""
    body = f"n = Size(x) zero = Constant <value_int = 0> () c = Equal(n, zero) y = If {branches} (c)"
    compilation = intaglio.compile(
        parsed(body, inputs="float[n] x"), input_shapes={"x": "<=5"}, precision="float"
    )
    assert_close(
        {"y": -noise(rows) if rows else np.float32([7])}, run_everywhere(compilation, {"x": noise(rows)})
    )


def test_branches_of_different_ranks_are_refused():
    branches = BRANCHES.replace("Neg", "Flatten")
    with raises_naming("If", "2x1", "one axis"):
        intaglio.compile(
            parsed(f"y = If {branches} (c)", SCALE, inputs="float[2] x, bool c"), precision="float"
        )


@pytest.mark.parametrize("rows", [0, 2, 5])
def test_padding_to_a_fixed_size_makes_a_length_static(rows):
    body = """n = Shape(x) size = Constant <value_ints = [4]> () zero = Constant <value_ints = [0]> ()
              missing = Sub(size, n) pads = Concat <axis = 0> (zero, missing) y = Pad(x, pads)"""
    compilation = intaglio.compile(
        parsed(body, inputs="float[n] x"), input_shapes={"x": "<=5"}, precision="float"
    )
    assert compilation.info()["outputs"][0]["bounded_axes"] == []
    wanted = np.pad(noise(rows), (0, 4))[:4]
    assert_same_bytes({"y": wanted}, run_everywhere(compilation, {"x": noise(rows)}))


def test_inputs_that_share_a_symbol_share_its_bound():
    model = parsed("y = Add(x, z)", inputs="float[n, 2] x, float[n, 1] z")
    compilation = intaglio.compile(model, input_shapes={"x": "<=5x2"}, precision="float")
    found = compilation.run({"x": noise(3, 2), "z": noise(3, 1)})
    assert_same_bytes({"y": noise(3, 2) + noise(3, 1)}, found)


@pytest.mark.parametrize("precision, least_decibels", [("float", 45), ("int8", 28)])
@pytest.mark.parametrize("element_type", [TensorProto.FLOAT16, TensorProto.BFLOAT16, TensorProto.DOUBLE])
def test_other_float_types(element_type, precision, least_decibels):
    dtype = helper.tensor_dtype_to_np_dtype(element_type)
    twin, model = small_model(), small_model()
    for tensor in model.graph.initializer:
        tensor.CopyFrom(numpy_helper.from_array(numpy_helper.to_array(tensor).astype(dtype), tensor.name))
    for value in [*model.graph.input, *model.graph.output]:
        value.type.tensor_type.elem_type = element_type
    (sample,) = samples_for(model, 1)
    wanted = run_onnxruntime(twin, {"image": np.float32(sample["image"])})
    found = run_everywhere(intaglio.compile(model, [sample], precision=precision), sample)
    assert {array.dtype for array in found.values()} == {dtype}
    assert_close(wanted, {name: np.float32(array) for name, array in found.items()}, least_decibels)


def test_scalar_and_int64_inputs():
    b = Builder()
    rows = b.op("Gather", noise(10, 8), b.input("ids", [2, 3], np.int64))
    scaled = b.op("Mul", rows, b.input("gain", []))
    model = b.model(y=b.linear(scaled, 4), later=b.op("Add", b.input("stamp", [], np.int64), 1))
    inputs = {
        "ids": np.int64([[0, 9, -1], [3, 3, 4]]),
        "gain": np.array(2, np.float32),
        "stamp": np.array(2**60),
    }
    check_float(model, inputs)
    found = run_everywhere(intaglio.compile(model, [inputs], precision="int8"), inputs)
    assert_close(run_onnxruntime(model, inputs), found, 28)


def test_one_message_lists_every_offending_node():
    b = Builder()
    x = b.input("x", [1, 4, 4])
    unknown = b.op("Det", b.op("Det", x, name="first"), name="second")
    training = b.op("Dropout", x, 0.5, True, name="third")
    with raises_naming("3 nodes", "Det", "'first'", "'second'", "Dropout", "'third'", "evaluation mode"):
        intaglio.compile(b.model(a=unknown, b=training), precision="float")


def network(channels_last):
    """Exporters of NHWC models put a pair of transposes around each node that ONNX has only in NCHW."""
    b = Builder()
    axis, space = (3, [1, 2]) if channels_last else (1, [2, 3])

    def planar(layer, x):
        if not channels_last:
            return layer(x)
        return b.op("Transpose", layer(b.op("Transpose", x, perm=[0, 3, 1, 2])), perm=[0, 2, 3, 1])

    def conv(x, channels, kernel=1):
        return planar(lambda x: b.conv(x, channels, kernel), x)

    x = b.op("Relu", conv(b.input("x", [1, 12, 12, 3] if channels_last else [1, 3, 12, 12]), 8, 3))
    x = b.op("Add", x, b.op("Add", conv(x, 8), noise(8) if channels_last else noise(8, 1, 1)))
    x = b.op("Mul", x, b.op("Sigmoid", conv(b.op("ReduceMean", x, axes=space), 8)))
    padded = b.op("Pad", x, [int(index % 4 in space) for index in range(8)])
    pooled = planar(lambda x: b.op("MaxPool", x, kernel_shape=[3, 3]), padded)
    joined = b.op("Concat", pooled, b.op("Slice", x, [0], [4], [axis]), axis=axis)
    return b.model(y=conv(planar(lambda x: b.op("Resize", x, "", [1.0, 1.0, 2.0, 2.0]), joined), 4))


def test_an_nhwc_export_has_no_more_steps_than_its_nchw_twin():
    nhwc, nchw = (step_ops(check_quantized(network(layout))) for layout in (True, False))
    assert len(nhwc) <= len(nchw), (nhwc, nchw)
