import intaglio
import onnx
import pytest
from models import samples_for, save_samples, small_model


@pytest.fixture
def compilation(_work_in_an_empty_folder):
    """Puts `small_model` in model.onnx, ten samples in calib, and their int8 build in model.itg."""
    onnx.save(small_model(), "model.onnx")
    save_samples("calib", samples_for(small_model(), 10))
    return intaglio.compile("model.onnx", "calib", precision="int8", output="model.itg")
