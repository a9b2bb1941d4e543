"""How closely one engine's outputs follow another's."""

import math
from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from benchmarks.workload import Tensors


def worst_decibels(references: Iterable[Tensors], results: Iterable[Tensors]) -> float:
    """10 log10(sum ref^2 / sum (ref - got)^2), pooled over the samples, for the worst output."""
    signal: dict[str, float] = defaultdict(float)
    noise: dict[str, float] = defaultdict(float)
    for reference, result in zip(references, results, strict=True):
        for name, expected in reference.items():
            if result[name].shape != expected.shape:
                raise ValueError(f"output {name} has shape {result[name].shape}, not {expected.shape}")
            exact = expected.astype(np.float64)
            signal[name] += float(np.square(exact).sum())
            noise[name] += float(np.square(exact - result[name]).sum())
    return min(_decibels(signal[name], noise[name]) for name in signal)


def _decibels(signal: float, noise: float) -> float:
    if noise == 0:
        return math.inf
    if signal == 0 or not math.isfinite(noise):  # A NaN would otherwise slip through min().
        return -math.inf
    return 10 * math.log10(signal / noise)


def format_decibels(decibels: float) -> str:
    return "exact" if decibels == math.inf else f"{decibels:.1f} dB"
