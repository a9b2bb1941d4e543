from pathlib import Path

import numpy as np
import onnx
import pytest
from vendor_files import MODEL, PIXELS, normalized


@pytest.fixture(autouse=True)
def _model_and_samples(_work_in_an_empty_folder):
    """model.onnx, and its samples in both conventions: raw_f32 and npy."""
    onnx.save(MODEL, "model.onnx")
    Path("raw_f32").mkdir()
    Path("npy").mkdir()
    for index, image in enumerate(PIXELS):
        np.float32(image).tofile(f"raw_f32/{index:02}.jpg.rgbchw")
        np.save(f"npy/{index:02}.npy", normalized(image))
