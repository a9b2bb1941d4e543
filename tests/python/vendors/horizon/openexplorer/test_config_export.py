"""Exports of what a config built."""

from pathlib import Path

import pytest
import yaml
from command import succeed
from vendor_files import write_config

SETTINGS = {"optimize_level": "O1", "core_num": 2, "debug": True}


def export(*flags):
    config = write_config(
        model="march: bernoulli2",
        compiler="optimize_level: O1\ncore_num: 2\ndebug: True\ninput_source: {image: resizer}",
    )
    return succeed("compile", "--config", config, "--export", "openexplorer=out", *flags).stderr


@pytest.mark.parametrize(
    ("flags", "name", "wanted"),
    [
        ([], "model", SETTINGS | {"input_source": {"image": "resizer"}}),
        (["--split"], "model_part0", SETTINGS),
    ],
)
def test_the_settings_for_the_vendors_compiler_reach_it(flags, name, wanted):
    export(*flags)
    assert yaml.safe_load(Path(f"out/{name}.yaml").read_text())["compiler_parameters"] == wanted


def test_files_that_could_be_taken_for_the_exports_own_are_pointed_out():
    assert "not from this export" not in export("--split")
    Path("out/model_calibration/image").mkdir(parents=True)
    Path("out/model_calibration/image/mine.npy").touch()
    notes = export()
    assert "model_parts.json' and its files are not from this export" in notes
    assert "is kept as 'out/model_calibration/image.1'" in notes


def test_a_config_that_an_export_would_replace_is_kept():
    export()
    assert "is kept" not in export()
    Path("out/model.yaml").write_text("mine")
    assert "kept as 'out/model.yaml.1'" in export()
    assert Path("out/model.yaml.1").read_text() == "mine"


@pytest.mark.parametrize(
    "keys",
    [{"calibration_type": "kl"}, {"calibration_type": "max", "max_percentile": 0.99995}],
    ids=["kl", "percentile"],
)
def test_the_method_of_calibration_reaches_a_vendors_tool_that_calibrates_again(keys):
    config = write_config(model="march: nash-m", calibration=yaml.safe_dump(keys))
    succeed("compile", "--config", config, "--export", "openexplorer=out")
    assert (
        keys.items() <= yaml.safe_load(Path("out/model.yaml").read_text())["calibration_parameters"].items()
    )
