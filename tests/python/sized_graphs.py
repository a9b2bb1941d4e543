"""Random networks whose heights and widths vary."""

import numpy as np
from models import Builder, noise

END = 2**63 - 1
CHANNELS = 4


class SizedGraph:
    """Every value is a map of 4 channels. Those in one list of `maps` have one size."""

    def __init__(self, seed):
        self.b = Builder(opset=18)
        self.random = self.b.random = np.random.default_rng(seed)
        self.bound = self.pick([(24, 32), (29, 23), (32, 32)])
        self.batch = self.pick([1, 1, 2, "<=2"])
        height = self.pick([f"<={self.bound[0]}"] * 3 + [self.bound[0]])
        self.input_shapes = {"x": (self.batch, CHANNELS, height, f"<={self.bound[1]}")}
        self.x = self.conv(self.b.input("x", ["n", CHANNELS, "h", "w"]), 3, pads=[1] * 4)
        self.maps = [[self.x]]

    def pick(self, choices):
        return choices[self.random.integers(len(choices))]

    def samples(self):
        """Some may be of a size that the model cannot take."""
        batch, _, height, _ = self.input_shapes["x"]
        sizes = [self.bound, (16, 16), (17, 22), (23, 19), (9, 12), (2, 3), (1, 1)]
        return [
            {
                "x": noise(
                    1 + index % 2 if batch == "<=2" else batch,
                    CHANNELS,
                    height if height == self.bound[0] else h,
                    w,
                )
            }
            for index, (h, w) in enumerate(sizes)
        ]

    def model(self):
        keeping = [
            self.layer,
            self.residual,
            self.excite,
            self.normalize,
            self.attend,
            self.shuffle,
            self.grid,
        ]
        growing = [self.transposed, self.upsample, self.pad, self.join_sides, self.spread, self.fuse]
        shrinking = [self.strided, self.strided, self.pool, self.pool, self.crop, self.halves]
        for kinds in self.random.permutation(3).tolist() + self.random.permutation(3).tolist():
            self.x = self.pick([keeping, growing, shrinking][kinds])()
            if kinds > 0:
                self.maps.append([])
            self.maps[-1].append(self.x)
        rows = [self.b.op("Reshape", self.conv(maps[-1], 1), [0, CHANNELS, -1]) for maps in self.maps[-2:]]
        return self.b.model(map=self.conv(self.x, 1), rows=self.b.op("Concat", *rows, axis=2))

    def conv(self, x, kernel, group=1, outputs=CHANNELS, **window):
        weights = self.b.weights(outputs, CHANNELS // group, kernel, kernel)
        return self.b.op("Conv", x, weights, 0.2 * self.b.weights(outputs), group=group, **window)

    def sides(self, x):
        return self.b.op("Shape", x, start=2)

    def layer(self):
        spacing = self.pick([1, 2])
        y = self.conv(self.x, 3, self.pick([1, 2, 4]), pads=[spacing] * 4, dilations=[spacing] * 2)
        return self.b.op(self.pick(["Relu", "HardSwish"]), y)

    def residual(self):
        return self.b.op("Add", self.layer(), self.pick(self.maps[-1]))

    def excite(self):
        gate = self.conv(self.b.op(self.pick(["GlobalAveragePool", "GlobalMaxPool"]), self.x), 1)
        return self.b.op("Mul", self.x, self.b.op("Sigmoid", gate))

    def normalize(self):
        return self.b.op(
            "InstanceNormalization", self.x, 1 + noise(CHANNELS) / 4, noise(CHANNELS), epsilon=0.1
        )

    def attend(self):
        keys = self.b.op("Reshape", self.x, [0, CHANNELS, -1])
        tokens = self.b.op("Transpose", keys, perm=[0, 2, 1])
        shares = self.b.op("Softmax", self.b.op("Mul", self.b.op("MatMul", tokens, keys), 0.5))
        mixed = self.b.op("Transpose", self.b.op("MatMul", shares, tokens), perm=[0, 2, 1])
        return self.b.op("Reshape", mixed, self.b.op("Shape", self.x))

    def shuffle(self):
        groups = self.b.op("Reshape", self.x, self.b.op("Concat", [0, 2, 2], self.sides(self.x), axis=0))
        return self.b.op(
            "Reshape", self.b.op("Transpose", groups, perm=[0, 2, 1, 3, 4]), self.b.op("Shape", self.x)
        )

    def grid(self):
        width = self.b.op("Cast", self.b.op("Squeeze", self.b.op("Shape", self.x, start=3)), to=1)
        return self.b.op("Add", self.x, self.b.op("Div", self.b.op("Range", 0.0, width, 1.0), width))

    def transposed(self):
        kernel, pad = self.pick([(2, 0), (3, 1), (4, 1)])
        weights = self.b.weights(CHANNELS, CHANNELS, kernel, kernel)
        return self.b.op("ConvTranspose", self.x, weights, strides=[2, 2], pads=[pad] * 4)

    def resizing(self):
        return self.pick(
            [
                {"mode": "nearest", "coordinate_transformation_mode": "asymmetric", "nearest_mode": "floor"},
                {"mode": "linear"},
                {"mode": "linear", "coordinate_transformation_mode": "align_corners"},
            ]
        )

    def upsample(self):
        settings = self.resizing()
        scale = 2.0 if "align_corners" in settings.values() else self.pick([2.0, 1.5])
        return self.b.op("Resize", self.x, "", [1.0, 1.0, scale, 2.0], **settings)

    def fuse(self):
        """As in a feature pyramid, the latest map joins an earlier one."""
        earlier = self.pick(self.maps)[-1]
        settings = self.resizing() | {"mode": "linear"}
        return self.b.op(
            "Add", earlier, self.b.op("Resize", self.x, "", "", self.b.op("Shape", earlier), **settings)
        )

    def pad(self):
        return self.b.op("Pad", self.x, [0, 0, 1, 2, 0, 0, 0, 1], mode=self.pick(["constant", "edge"]))

    def join_sides(self):
        return self.b.op("Concat", self.x, self.pick(self.maps[-1]), axis=self.pick([2, 3]))

    def spread(self):
        wide = self.conv(self.x, 1, outputs=4 * CHANNELS)
        return self.b.op("DepthToSpace", wide, blocksize=2, mode=self.pick(["DCR", "CRD"]))

    def strided(self):
        window = self.pick([{"pads": [1] * 4}, {"auto_pad": "SAME_UPPER"}, {"auto_pad": "SAME_LOWER"}])
        return self.conv(self.x, 3, self.pick([1, 4]), strides=[2, self.pick([1, 2, 3])], **window)

    def pool(self):
        window = self.pick([{"pads": [1] * 4}, {"pads": [1] * 4, "ceil_mode": 1}, {"auto_pad": "SAME_UPPER"}])
        kind, counting = self.pick(
            [("MaxPool", {}), ("AveragePool", {}), ("AveragePool", {"count_include_pad": 1})]
        )
        return self.b.op(kind, self.x, kernel_shape=[3, 3], strides=[2, 2], **window, **counting)

    def crop(self):
        start, end, step = self.pick([(0, END, 2), (-5, END, 1), (0, 7, 1), (-1, -END, -1)])
        return self.b.op("Slice", self.x, [start], [end], [self.pick([2, 3])], [step])

    def halves(self):
        padded = self.b.op("Pad", self.x, [0, 0, 0, 0, 0, 0, 0, 1])
        return self.b.op("Split", padded, axis=3, num_outputs=2, outputs=2)[self.pick([0, 1])]
