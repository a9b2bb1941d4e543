import intaglio
import numpy as np
import pytest
from checks import assert_close, raises_naming, run_everywhere
from models import Builder, noise


def transformed(x, length, axis, **attributes):
    b = Builder(20)
    y = b.op("DFT", b.input("x", x.shape), np.int64(length), np.int64(axis), **attributes)
    return run_everywhere(intaglio.compile(b.model(y=y), precision="float"), {"x": x})


def in_parts(values):
    parts = [values.real, values.imag] if np.iscomplexobj(values) else [values]
    return {"y": np.stack(parts, -1).astype(np.float32)}


@pytest.mark.parametrize("length", [5, 6, 7, 12])
@pytest.mark.parametrize("axis", [1, 2])
def test_each_kind_matches_numpy(length, axis):
    pairs = noise(2, 7, 6, 2)
    values = pairs[..., 0] + 1j * pairs[..., 1]
    reals = pairs[..., :1].copy()
    for x, wanted, attributes in [
        (pairs, np.fft.fft(values, length, axis), {}),
        (pairs, np.fft.ifft(values, length, axis), {"inverse": 1}),
        (reals, np.fft.rfft(values.real, length, axis), {"onesided": 1}),
        (pairs, np.fft.irfft(values, length, axis), {"onesided": 1, "inverse": 1}),
    ]:
        assert_close(in_parts(wanted), transformed(x, length, axis, **attributes), 110)


def test_a_long_transform_is_refused():
    with raises_naming("DFT", "4096", "2048"):
        transformed(noise(1, 4096, 1), 4096, 1)
