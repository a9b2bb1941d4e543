import pytest
import torch


@pytest.fixture(autouse=True)
def _same_numbers_each_time():
    torch.manual_seed(0)


@pytest.fixture
def notes(caplog):
    """Gives those so far. The exporter's records are captured too."""
    return lambda: "\n".join(record.message for record in caplog.records if record.name == "intaglio")
