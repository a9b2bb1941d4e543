import os

import pytest

# Both must come before the modules that they concern are imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
pytest.register_assert_rewrite("checks", "command")


@pytest.fixture(autouse=True)
def _work_in_an_empty_folder(tmp_path, monkeypatch):
    """Lets tests use short relative paths, as people do."""
    monkeypatch.chdir(tmp_path)
