"""The node test cases of the `onnx` package: which of them Intaglio should pass, and how to compile one."""

import re
import warnings

import intaglio
import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper
from onnx.backend.test.case.node import collect_testcases

# What perception models use. This is a promise, not a list of the importers that exist.
_FAMILIES = {
    "elementwise": """Abs Acos Acosh Add Asin Asinh Atan Atanh BitCast Cast CastLike Ceil Clip Cos Cosh Div
        Erf Exp Expm1 Floor Log Log1p Max Mean Min Mod Mul Neg Pow Reciprocal Round Sign Sin Sinh Sqrt Sub Sum
        Tan""",
    "activation": """Celu Elu GeGLU Gelu HardSigmoid HardSwish Hardmax LeakyRelu LogSoftmax Mish PRelu Relu
        Selu Shrink Sigmoid Softmax Softplus Softsign SwiGLU Swish Tanh ThresholdedRelu""",
    "logical": """And BitShift BitwiseAnd BitwiseNot BitwiseOr BitwiseXor Equal Greater GreaterOrEqual If
        IsInf IsNaN Less LessOrEqual Not Or Where Xor""",
    "reduction": """ArgMax ArgMin CumProd CumSum LogCumSumExp ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp
        ReduceMax ReduceMean ReduceMin ReduceProd ReduceSum ReduceSumSquare""",
    "shape": """CenterCropPad Col2Im Concat Constant ConstantOfShape DepthToSpace Dropout Expand EyeLike
        Flatten Identity Pad Range Reshape Shape Size Slice SpaceToDepth Split Squeeze Tile Transpose Trilu
        Unsqueeze""",
    "indexing": """Compress Gather GatherElements GatherND NonMaxSuppression NonZero OneHot ReverseSequence
        Scatter ScatterElements ScatterND TensorScatter TopK Unique""",
    "window": """AveragePool Conv ConvTranspose DeformConv GlobalAveragePool GlobalLpPool GlobalMaxPool LpPool
        MaxPool MaxUnpool""",
    "product": "Attention DFT Einsum GRU Gemm LSTM MatMul RNN RotaryEmbedding",
    "normalization": """BatchNormalization GroupNormalization InstanceNormalization LRN LayerNormalization
        LpNormalization MeanVarianceNormalization RMSNormalization""",
    "sampling": "AffineGrid GridSample Resize RoiAlign Upsample",
    "quantized": """ConvInteger DequantizeLinear DynamicQuantizeLinear MatMulInteger QLinearConv QLinearMatMul
        QuantizeLinear""",
}
OPERATORS_IN_SCOPE = {name for names in _FAMILIES.values() for name in names.split()}

TYPES_IN_SCOPE = {
    TensorProto.DataType.Value(name)
    for name in ["FLOAT16", "BFLOAT16", "FLOAT", "DOUBLE", "BOOL"]
    + [f"{sign}INT{bits}" for sign in ("", "U") for bits in (8, 16, 32, 64)]
}

# Their first input is a shape, a bound or a condition. That of any other operator is data.
_OPERATORS_WITHOUT_DATA = {"ConstantOfShape", "If", "Range"}


def all_cases():
    """By name, less its prefix "test_"."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Some cases overflow on purpose.
        return {case.name.removeprefix("test_"): case for case in collect_testcases(None)}


def _nodes_of(graph):
    for node in graph.node:
        yield node
        for attribute in node.attribute:
            yield from _nodes_of(attribute.g)


def is_in_scope(case):
    graph = case.model.graph
    return (
        "training" not in case.name
        and all(node.domain == "" and node.op_type in OPERATORS_IN_SCOPE for node in _nodes_of(graph))
        and all(value.type.tensor_type.elem_type in TYPES_IN_SCOPE for value in [*graph.input, *graph.output])
    )


def named_arrays(values, arrays):
    """Pairs a graph's inputs or outputs with those of a data set."""
    return {
        value.name: numpy_helper.to_array(array) if isinstance(array, TensorProto) else array
        for value, array in zip(values, arrays, strict=True)
    }


def _ancestors(graph, names):
    """These values, and all whose elements they are computed from."""
    names = set(names)
    for node in reversed(graph.node):
        if names & set(node.output) and node.op_type not in ("Shape", "Size"):
            names |= set(node.input[:1] if node.op_type == "CastLike" else node.input)
    return names


def _with_inputs(model, live, frozen):
    """A copy whose live inputs have the shapes of these arrays, and whose others are initializers."""
    copy = onnx.ModelProto()
    copy.CopyFrom(model)
    copy.graph.initializer.extend(numpy_helper.from_array(array, name) for name, array in frozen.items())
    del copy.graph.input[:]
    for name, array in live.items():
        element_type = helper.np_dtype_to_tensor_dtype(array.dtype)
        copy.graph.input.append(helper.make_tensor_value_info(name, element_type, array.shape))
    return copy


def compile_case(model, inputs):
    """Gives the compilation and the inputs that it still takes.

    The cases pass even shapes and axes as inputs, so those that the compiler asks for become initializers.
    The data never does: constant folding would then compute the answer in place of the runtime.
    """
    if not all(value.type.tensor_type.elem_type in TYPES_IN_SCOPE for value in model.graph.input):
        return intaglio.compile(model, precision="float", threads=1), inputs
    live = {name: np.asarray(array) for name, array in inputs.items()}
    has_data = any(node.op_type not in _OPERATORS_WITHOUT_DATA for node in model.graph.node[-1:])
    freezable = set(list(live)[1 if has_data else 0 :])
    frozen = {}
    while True:
        # Whether float32 has enough digits for a float64 input is measured on samples. They cannot hold NaN.
        doubles = [array for array in live.values() if array.dtype == np.float64]
        samples = [live] if doubles and not any(np.isnan(array).any() for array in doubles) else None
        try:
            ready = _with_inputs(model, live, frozen)
            return intaglio.compile(ready, samples, precision="float", threads=1), live
        except intaglio.Error as error:
            wanted = freezable & set(live)
            if "known at compile time" not in str(error) or not wanted:
                raise
            named = _ancestors(model.graph, re.findall(r"\('([^']+)'\)", str(error)))
            frozen |= {name: live.pop(name) for name in sorted(wanted & named or wanted)}
