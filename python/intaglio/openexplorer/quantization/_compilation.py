"""The functions with which the vendor's older scripts check and compile a model."""

from torch import nn

from intaglio._values import Path, log_notes
from intaglio.openexplorer.hbdk4 import compiler
from intaglio.openexplorer.quantization.hbdk4 import export


def check_model(
    module: nn.Module, example_inputs: object, march: str | None = None, **options: object
) -> int:
    """Give 0 if the model compiles. Otherwise raise an error that says why it does not."""
    compiler.convert(_exported(module, example_inputs), march)
    return 0


def compile_model(
    module: nn.Module,
    example_inputs: object,
    hbm: Path = "model.hbm",
    march: str | None = None,
    name: str | None = None,
    input_source: object = "ddr",
    **options: object,
) -> int:
    """Write an .itg file in place of `hbm`, and give 0. The options are for the BPU's compiler."""
    sources = input_source if isinstance(input_source, list | tuple) else str(input_source).split(",")
    if any(source != "ddr" for source in sources):
        log_notes(["input_source has no effect. For nv12, give intaglio.torch.compile an input_format"])
    compiler.compile(_exported(module, example_inputs), hbm, march)
    return 0


def _exported(module: nn.Module, example_inputs: object) -> compiler.Module:
    """The older functions accept a list for the arguments, as torch.jit.trace does."""
    return export(module, tuple(example_inputs) if isinstance(example_inputs, list) else example_inputs)
