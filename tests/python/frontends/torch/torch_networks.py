"""Small networks, written as people write them, and what the tests of training ask of them."""

import re
from contextlib import contextmanager
from dataclasses import dataclass

import intaglio
import intaglio.torch as it
import pytest
import torch
from checks import decibels
from torch import nn
from torch.nn import functional as F


def conv_norm(inputs, outputs, side=3, **options):
    norm = nn.BatchNorm2d(outputs)
    # Factors of both signs and many sizes, so that folding them matters.
    norm.weight.data = torch.randn(outputs).sign() * torch.rand(outputs).mul(2).sub(1).exp()
    norm.bias.data.normal_(0, 0.2)
    norm.running_var.uniform_(0.2, 0.6)
    return nn.Sequential(nn.Conv2d(inputs, outputs, side, padding=side // 2, bias=False, **options), norm)


class Residual(nn.Module):
    def __init__(self):
        super().__init__()
        self.stem = conv_norm(3, 16)
        self.first, self.second = conv_norm(16, 16), conv_norm(16, 16)
        self.relu = nn.ReLU(inplace=True)
        self.drop = nn.Dropout(0.1)
        self.head = nn.Linear(16, 10)

    def forward(self, x):
        x = F.max_pool2d(self.relu(self.stem(x)), 2)
        y = self.second(self.relu(self.first(x)))
        y += x
        return self.head(self.drop(self.relu(y).mean((2, 3))))


class Pyramid(nn.Module):
    """Concatenations, a channel shuffle, a depthwise and a transposed layer, and a head that runs twice."""

    def __init__(self):
        super().__init__()
        self.stem, self.down = conv_norm(3, 16), conv_norm(16, 16, stride=2)
        self.depthwise = conv_norm(8, 8, groups=8)
        self.gate = nn.Conv2d(16, 16, 1)
        self.up = nn.ConvTranspose2d(16, 8, 4, stride=2, padding=1)
        self.mix = nn.Conv2d(40, 16, 3, groups=2)
        self.head = nn.Conv2d(16, 4, 1)

    def forward(self, x):
        fine = F.silu(self.stem(x))
        left, right = F.hardswish(self.down(fine)).chunk(2, 1)
        coarse = torch.cat([left, self.depthwise(right)], 1)
        n, _, h, w = coarse.shape
        coarse = coarse.view(n, 2, 8, h, w).transpose(1, 2).contiguous().view(n, 16, h, w)
        coarse = coarse * self.gate(F.adaptive_avg_pool2d(coarse, 1)).sigmoid()
        joined = torch.cat([fine, self.up(coarse).relu(), F.interpolate(coarse, scale_factor=2)], 1)
        fine = self.mix(F.pad(joined, (1, 1, 1, 1))).relu()
        return {"levels": [self.head(level) for level in (fine, coarse)]}


class Attention(nn.Module):
    def __init__(self):
        super().__init__()
        self.patches = nn.Conv2d(3, 32, 4, stride=4)
        self.block = nn.TransformerEncoderLayer(32, 4, 64, activation="gelu", batch_first=True)
        self.projection = nn.Parameter(torch.randn(32, 8) / 6)

    def forward(self, x):
        return self.block(self.patches(x).flatten(2).transpose(1, 2)) @ self.projection


@dataclass
class Frame:
    image: torch.Tensor
    extras: dict


class Unruly(nn.Module):
    """Custom inputs, real sizes, loops, writes into views and into the input, and computed weights."""

    def __init__(self):
        super().__init__()
        self.stem = nn.utils.parametrizations.weight_norm(nn.Conv1d(3, 8, 3))
        self.step, self.out = nn.Linear(8, 8), nn.Linear(16, 4)

    def forward(self, frame, repeats=2):
        frame.image -= 0.25
        rows = self.stem(frame.image.flatten(2)).mT
        both = torch.empty(*rows.shape[:2], 16)
        both[..., :8] = rows
        for _ in range(repeats):
            rows = torch.tanh(self.step(rows)) + frame.extras["shift"]
        both[..., 8:].copy_(rows)
        return self.out(both), rows.argmax(-1)


class Branching(nn.Module):
    def __init__(self):
        super().__init__()
        self.stem, self.day, self.night = (nn.Conv2d(inputs, 8, 3) for inputs in (3, 8, 8))

    def forward(self, x):
        y = self.stem(x).relu()
        if x.mean() > 0:
            return self.day(y)
        return self.night(y.sigmoid())


def images(count=4, batch=4, side=16, shift=0.0):
    return [torch.randn(batch, 3, side, side) + shift for _ in range(count)]


def calibrated(model, batches, **options):
    prepared = it.prepare(model.eval(), **options)
    it.calibrate(prepared, batches)
    return prepared


def train(model, batches, optimizer=None):
    optimizer = optimizer or torch.optim.Adam(model.parameters(), lr=1e-3)
    model.train()
    for batch in batches:
        optimizer.zero_grad()
        model(batch).float().square().mean().backward()
        optimizer.step()
    model.eval()


def closeness(wanted, found):
    return decibels(wanted.detach().numpy(), torch.as_tensor(found).detach().numpy())


@contextmanager
def refused(message):
    with pytest.raises(intaglio.Error, match=re.escape(message)):
        yield


def assert_codes_agree(compilation):
    """Gives the names of the calls that read codes."""
    rows = [row for row in compilation.report()["comparison"] if row["differing_codes"] is not None]
    assert rows
    assert [row for row in rows if row["largest_difference"] > 1 or row["differing_codes"] > 0.001] == []
    return {row["name"] for row in rows}
