"""Small networks with the structure of those that people deploy."""

import numpy as np
from models import Builder


def _relu(b, x, *conv, **options):
    return b.op("Relu", b.conv(x, *conv, **options))


def _silu(b, x, *conv, **options):
    x = b.conv(x, *conv, **options)
    return b.op("Mul", x, b.op("Sigmoid", x))


def _batch_norm(b, x):
    scale, variance = b.random.uniform(0.5, 1.5, (2, b.shape(x)[1])).astype(np.float32)
    bias, mean = 0.2 * b.weights(2, len(scale))
    return b.op("BatchNormalization", x, scale, bias, mean, variance)


def residual():
    b = Builder(opset=13)
    x = b.op("Relu", _batch_norm(b, b.conv(b.input("image", [1, 3, 45, 37]), 16, 7, 2)))
    x = b.op("MaxPool", x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
    for channels, stride in [(16, 1), (40, 2), (40, 1)]:
        branch = b.op("Relu", _batch_norm(b, b.conv(x, channels, 3, stride)))
        shortcut = x if stride == 1 else b.conv(x, channels, 1, stride)
        x = b.op("Relu", b.op("Add", _batch_norm(b, b.conv(branch, channels, 3)), shortcut))
    x = b.op("Flatten", b.op("GlobalAveragePool", x))
    return b.model(logits=b.op("Gemm", x, b.weights(25, 40), b.weights(25), transB=1))


def yolo():
    b = Builder(opset=11)
    image = b.input("image", [1, 3, 48, 64])
    corners = [[0, 0], [1, 0], [0, 1], [1, 1]]
    focus = [b.op("Slice", image, corner, [2**63 - 1] * 2, [2, 3], [2, 2]) for corner in corners]
    fine = _silu(b, _silu(b, b.op("Concat", *focus, axis=1), 16, 3), 24, 3, 2)

    left, right = _silu(b, fine, 12), _silu(b, fine, 12)
    left = b.op("Add", left, _silu(b, _silu(b, left, 12, 3, group=12), 12))
    fine = _silu(b, b.op("Concat", left, right, axis=1), 24)

    coarse = _silu(b, fine, 16, 3, 2)
    pyramid = [b.op("MaxPool", coarse, kernel_shape=[size] * 2, pads=[size // 2] * 4) for size in (5, 9, 13)]
    coarse = _silu(b, b.op("Concat", coarse, *pyramid, axis=1), 24)
    nearest = {"coordinate_transformation_mode": "asymmetric", "nearest_mode": "floor"}
    upsampled = b.op("Resize", coarse, [], [1.0, 1.0, 2.0, 2.0], **nearest)
    fine = _silu(b, b.op("Concat", upsampled, fine, axis=1), 24)

    def head(x):
        scores = [b.op("Sigmoid", b.conv(x, channels)) for channels in (1, 5)]
        return b.op("Reshape", b.op("Concat", b.conv(x, 4), *scores, axis=1), [1, 10, -1])

    rows = b.op("Concat", head(fine), head(coarse), axis=2)
    return b.model(detections=b.op("Transpose", rows, perm=[0, 2, 1]))


def _shufflenet(shuffled_halves):
    b = Builder(opset=11)
    x = _relu(b, b.input("image", [1, 3, 40, 40]), 12, 3, 2)
    left = _relu(b, b.conv(x, 12, 3, 2, group=12), 14)
    right = _relu(b, b.conv(_relu(b, x, 14), 14, 3, 2, group=14), 14)
    for kernel in (3, 5, 3):
        left, right = shuffled_halves(b, b.op("Concat", left, right, axis=1))
        right = b.op("LeakyRelu", b.conv(right, 14), alpha=0.1)
        right = _relu(b, b.conv(right, 14, kernel, group=14), 14)
    return b.model(features=b.conv(b.op("Concat", left, right, axis=1), 20))


def shufflenet_with_split():
    def shuffled_halves(b, x):
        x = b.op("Transpose", b.op("Reshape", x, [1, 2, 14, 10, 10]), perm=[0, 2, 1, 3, 4])
        return b.op("Split", b.op("Reshape", x, [1, -1, 10, 10]), axis=1, outputs=2)

    return _shufflenet(shuffled_halves)


def shufflenet_with_gather():
    def shuffled_halves(b, x):
        x = b.op("Transpose", b.op("Reshape", x, [14, 2, 100]), perm=[1, 0, 2])
        x = b.op("Reshape", x, [2, -1, 14, 10, 10])
        return b.op("Gather", x, 0), b.op("Gather", x, 1)

    return _shufflenet(shuffled_halves)


def mobilenet():
    def spelled_out_hard_swish(x):
        return b.op("Div", b.op("Mul", x, b.op("Clip", b.op("Add", x, 3.0), 0.0, 6.0)), 6.0)

    b = Builder(opset=14)
    x = b.op("HardSwish", b.conv(b.input("image", [1, 3, 34, 34]), 16, 3, 2))
    for kernel, stride in [(3, 2), (5, 1), (3, 1)]:
        wide = b.op("Clip", b.conv(x, 72), 0.0, 6.0)
        wide = spelled_out_hard_swish(b.conv(wide, 72, kernel, stride, group=72))
        gate = b.conv(_relu(b, b.op("GlobalAveragePool", wide), 18), 72)
        narrow = b.conv(b.op("Mul", wide, b.op("HardSigmoid", gate, alpha=1 / 6)), 16)
        x = b.op("Add", x, narrow) if stride == 1 else narrow
    pooled = b.op("ReduceMean", b.op("HardSwish", b.conv(x, 48)), axes=[2, 3], keepdims=0)
    return b.model(features=x, probabilities=b.op("Softmax", b.linear(pooled, 10)))


def ssd():
    def rows(x, width):
        x = b.op("Transpose", b.conv(x, 3 * width, 3), perm=[0, 2, 3, 1])
        batch = b.op("Unsqueeze", b.op("Gather", b.op("Shape", x), 0), axes=[0])
        return b.op("Reshape", x, b.op("Concat", batch, [-1], [width], axis=0))

    b = Builder(opset=9)
    fine = _relu(b, _relu(b, b.input("image", [1, 3, 24, 32]), 16, 3, 2), 16, 3, 2)
    coarse = _relu(b, _relu(b, fine, 16, 3, 2, group=16), 24)
    logits, offsets = (b.op("Concat", rows(fine, width), rows(coarse, width), axis=1) for width in (2, 4))

    centres, sizes = b.random.uniform(0.1, 0.9, (2, 1, 3 * (6 * 8 + 3 * 4), 2)).astype(np.float32)
    shifts, growth = (b.op("Slice", offsets, starts=[start], ends=[start + 2], axes=[2]) for start in (0, 2))
    centre = b.op("Add", b.op("Mul", b.op("Mul", shifts, 0.1), sizes), centres)
    half = b.op("Div", b.op("Mul", b.op("Exp", b.op("Mul", growth, 0.2)), sizes), 2.0)
    boxes = b.op("Concat", b.op("Sub", centre, half), b.op("Add", centre, half), axis=2)
    return b.model(scores=b.op("Softmax", logits, axis=2), boxes=boxes)


NETWORKS = [residual, yolo, shufflenet_with_split, shufflenet_with_gather, mobilenet, ssd]
