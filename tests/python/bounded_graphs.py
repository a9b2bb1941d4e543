"""Random graphs whose tensors have lengths that vary."""

import numpy as np
from models import Builder, noise

END = 2**63 - 1


class BoundedGraph:
    """Every value has rank 3. A size is a number, or else a name that equal lengths share."""

    def __init__(self, seed):
        self.b = Builder(opset=18)
        self.random = self.b.random = np.random.default_rng(seed)
        self.capacity = self.pick([1, 2, 6, 19])
        self.input_shapes = {"x": (f"<={self.capacity}", 3, 4), "y": (f"<={self.capacity + seed % 2}", 3, 4)}
        self.shapes = {self.b.input(name, ["n", 3, 4]): ("n", 3, 4) for name in "xy"}
        self.b.input("keep", [64], bool)
        self.growths_left = 3

    def pick(self, choices):
        return choices[self.random.integers(len(choices))]

    def samples(self):
        lengths = [self.capacity, self.capacity // 2, 1, 0, self.capacity]
        shares = [1, 0.7, 1, 0.5, 0.1]
        return [
            {
                "x": noise(n, 3, 4, seed=n),
                "y": noise(n, 3, 4, seed=99),
                "keep": self.random.random(64) < share,
            }
            for n, share in zip(lengths, shares, strict=True)
        ]

    def model(self):
        while len(self.shapes) < 12:
            self.x = self.pick(list(self.shapes)[-3:])
            self.shape, self.axis = self.shapes[self.x], self.pick([0, 1, 2])
            is_fixed = [isinstance(size, int) for size in self.shape]
            nodes = [
                self.unary,
                self.binary,
                self.softmax,
                self.mean,
                self.transpose,
                self.reshape,
                self.merge,
            ]
            nodes += [self.concat, self.tile, self.slice, self.select, self.top_k, self.gather, self.scatter]
            self.pick(nodes + [self.linear] * 4 * is_fixed[2] + [self.conv] * 2 * all(is_fixed[1:]))()
        *_, third_last, second_last, last = self.shapes
        spread = self.b.op("MatMul", self.b.op("Unsqueeze", third_last, [-1]), [[1.0, -2.0]])
        spread = self.b.op("Add", spread, 0.1)  # zeros alone would be no signal to judge by
        self.x, self.shape = last, self.shapes[last]
        mixed = self.linear() if isinstance(self.shape[2], int) else last
        return self.b.model(a=mixed, b=second_last, c=spread, d=self.b.op("Add", "x", "y"))

    def add(self, value, size=None, shape=None):
        """The value has the shape of x, but for this size along the axis. A size of "" is a new length."""
        shape = list(shape or self.shape)
        if size is not None:
            shape[self.axis] = size or value
        self.shapes[value] = tuple(shape)
        return value

    def length(self, axis=None):
        axis = self.axis if axis is None else axis
        return self.b.op("Shape", self.x, start=axis, end=axis + 1)

    def positions(self):
        return self.b.op("Range", 0, self.b.op("Squeeze", self.length()), 1)

    def partner(self, but=None):
        others = [axis for axis in range(3) if axis != but]
        return self.pick(
            [x for x, shape in self.shapes.items() if all(shape[i] == self.shape[i] for i in others)]
        )

    def may_grow(self):
        self.growths_left -= 1
        return self.growths_left >= 0

    def linear(self):
        features = self.pick([1, 4, 17])
        product = self.b.op("MatMul", self.x, self.b.weights(features, self.shape[2]).T)
        return self.add(self.b.op("Add", product, noise(features)), shape=(*self.shape[:2], features))

    def conv(self):
        self.add(self.b.op("Conv", self.x, self.b.weights(self.shape[1], self.shape[1], 3), pads=[1, 1]))

    def unary(self):
        self.add(self.b.op(self.pick(["Relu", "Tanh", "Neg"]), self.x))

    def binary(self):
        self.add(self.b.op(self.pick(["Add", "Max"]), self.x, self.partner()))

    def softmax(self):
        self.add(self.b.op("Add", self.x, self.b.op("Softmax", self.x, axis=self.axis)))

    def mean(self):
        padded = self.b.op("Pad", self.x, [0, 1], 0.5, [self.axis])
        self.add(self.b.op(self.pick(["ReduceMean", "ReduceMax"]), padded, [self.axis]), 1)

    def transpose(self):
        order = self.random.permutation(3).tolist()
        self.add(self.b.op("Transpose", self.x, perm=order), shape=[self.shape[axis] for axis in order])

    def reshape(self):
        order = self.random.permutation(3).tolist()
        sizes = self.b.op("Gather", self.b.op("Shape", self.x), order)
        self.add(self.b.op("Reshape", self.x, sizes, allowzero=1), shape=[self.shape[axis] for axis in order])

    def merge(self):
        if self.may_grow():
            flat = self.b.op("Unsqueeze", self.b.op("Flatten", self.x, axis=2), [self.axis])
            shape = [flat, self.shape[2]]
            self.add(flat, shape=[*shape[: self.axis], 1, *shape[self.axis :]])

    def concat(self):
        if self.may_grow():
            other = self.partner(self.axis)
            sizes = self.shape[self.axis], self.shapes[other][self.axis]
            total = sum(sizes) if all(isinstance(size, int) for size in sizes) else ""
            self.add(self.b.op("Concat", other, self.x, axis=self.axis), total)

    def tile(self):
        if self.may_grow():
            self.add(self.b.op("Tile", self.x, [1 + (axis == self.axis) for axis in range(3)]), "")

    def slice(self):
        start, end, step = self.pick(
            [(0, 1, 1), (0, 4, 1), (1, END, 1), (-3, END, 1), (0, -1, 2), (-1, -END, -1)]
        )
        self.add(self.b.op("Slice", self.x, [start], [end], [self.axis], [step]), "")

    def select(self):
        chosen = self.b.op(
            "Squeeze", self.b.op("NonZero", self.b.op("Slice", "keep", [0], self.length())), [0]
        )
        self.add(self.b.op("Gather", self.x, chosen, axis=self.axis), "")

    def top_k(self):
        count = self.b.op("Min", self.length(), [self.pick([1, 3])])
        self.add(self.b.op("TopK", self.x, count, axis=self.axis, outputs=2)[0], "")

    def halved_positions(self):
        column = self.b.op("Unsqueeze", self.positions(), [axis for axis in range(3) if axis != self.axis])
        return self.b.op("Expand", self.b.op("Div", column, 2), self.b.op("Shape", self.x))

    def gather(self):
        self.add(self.b.op("GatherElements", self.x, self.halved_positions(), axis=self.axis))

    def scatter(self):
        inputs = self.x, self.halved_positions(), self.partner()
        reduction = self.pick(["none", "add", "max"])
        self.add(self.b.op("ScatterElements", *inputs, axis=self.axis, reduction=reduction))
