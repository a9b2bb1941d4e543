import intaglio
import pytest
from checks import forced_isa
from command import refuse, succeed

COMMANDS = ["compile", "run", "bench", "info", "verify"]


def test_version():
    assert succeed("--version").stdout == f"intaglio {intaglio.__version__}\n"


def test_no_command_lists_them():
    refuse(naming=COMMANDS)


@pytest.mark.parametrize(
    ("arguments", "word"),
    [
        ("compyle model.onnx", "compyle"),
        ("info model.itg --jason", "--jason"),
        ("verify model.itg --data calib", "--against"),
        ("bench model.itg --threads many", "--threads"),
    ],
)
def test_a_mistyped_command_line_points_to_the_help(arguments, word):
    refuse(*arguments.split(), naming=[word, "--help"])


@pytest.mark.parametrize("arguments", ["compile model.onnx --calib calib", "run model.itg calib -o out"])
def test_an_unknown_instruction_set_is_refused(compilation, arguments):
    with forced_isa("sse9"):
        refuse(*arguments.split(), naming=["INTAGLIO_ISA", "sse9", "scalar"])
