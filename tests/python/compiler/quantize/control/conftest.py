import functools

import intaglio
import pytest
from models import model_with_a_fragile_layer, samples_for


@pytest.fixture
def compile_fragile():
    """Compiles `model_with_a_fragile_layer` on the same samples each time."""
    model = model_with_a_fragile_layer()
    return functools.partial(intaglio.compile, model, samples_for(model, 20))
