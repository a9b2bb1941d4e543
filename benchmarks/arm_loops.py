"""What llvm-mca predicts for the inner loops of the Arm kernels. These are models, not timings.

    cmake --preset arm && cmake --build --preset arm
    python -m benchmarks.arm_loops build/arm

It needs Debian's llvm-19.
"""

import re
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

CORES = ["cortex-a53", "cortex-a55", "cortex-a78", "cortex-a710"]


@dataclass(frozen=True)
class Product:
    title: str
    source: str
    instruction: str
    multiply_adds: int
    """The model's multiply-adds in one instruction, or an epilogue's values. Wide operands take several."""
    oldest_core: str = CORES[0]
    function: str = "multiply"
    """A pattern for the name of the function that holds the code."""
    is_loop: bool = True


PRODUCTS = [
    Product("int8", "neoni8mm/multiply", "usmmla", 32, "cortex-a710"),
    Product("int8", "neondot/multiply", "sdot", 16, "cortex-a55"),
    Product("int16 by int8", "neondot/multiply_wide", "sdot", 8, "cortex-a55"),
    Product("int16 by int16", "neondot/multiply_wide", "sdot", 4, "cortex-a55"),
    Product("int8 and int16", "neon/table", "smlal", 4),
    Product("float", "neon/table", "fmla", 4),
    Product("depthwise int8 and float", "neon/table", "fmla", 4, function="slide_panel.*FloatProduct"),
    Product("depthwise int16", "neon/table", "smlal", 4, function="slide_panel.*PairProduct"),
    Product("rounding", "neon/table", "fcvtns", 4, function="run_in_registers_from", is_loop=False),
    Product("SiLU", "neon/table", "fdiv", 4, function="run_in_registers_from", is_loop=False),
]


def _output(command: list[str], given: str | None = None) -> str:
    return subprocess.run(command, input=given, stdout=subprocess.PIPE, text=True, check=True).stdout


def straight_code(path: Path, product: Product) -> Iterator[list[str]]:
    """The product's inner loops, or else its stretches between branches. The last branch is left out."""
    listing = _output(["aarch64-linux-gnu-objdump", "-d", "--demangle", "--no-show-raw-insn", str(path)])
    for function in listing.split("\n\n"):
        if not re.search(product.function, function.partition("\n")[0]):
            continue
        straight: dict[str, str] = {}
        for address, instruction in re.findall(r"^ *([0-9a-f]+):\t([^/\n]+)", function, re.MULTILINE):
            branch = re.match(r"(?:b|b\.\w+|bl|[ct]bn?z)\t.*?([0-9a-f]+) <|ret|blr", instruction)
            if branch is None:
                straight[address] = instruction.partition("<")[0]
                continue
            if not product.is_loop:
                yield list(straight.values())
            elif branch[1] in straight:
                yield list(straight.values())[list(straight).index(branch[1]) :]
            straight = {}


def _count(loop: list[str], multiply: str) -> int:
    return sum(instruction.startswith(multiply) for instruction in loop)


def _cycles(loop: list[str], core: str) -> float:
    report = _output(["llvm-mca-19", "-mtriple=aarch64", f"-mcpu={core}", "-iterations=100"], "\n".join(loop))
    [cycles] = re.findall(r"Total Cycles: +(\d+)", report)
    return int(cycles) / 100


def _main_loop(build: Path, product: Product) -> list[str]:
    """The one that multiplies most. A whole panel has the fewest rows, and so the fewest `ld2`."""
    objects = build.glob(f"src/**/kernels/{product.source}.cc.o")
    loops = [loop for path in objects for loop in straight_code(path, product)]
    if not loops:
        raise SystemExit(f"error: {build} holds no Arm kernels. Build the preset arm first.")
    return max(loops, key=lambda loop: (_count(loop, product.instruction), -_count(loop, "ld2")))


def main() -> None:
    print(f"| Code | Instructions | Of that kind | Spills | {' | '.join(CORES)} |\n|{' --- |' * 8}")
    for product in PRODUCTS:
        loop = _main_loop(Path(sys.argv[1]), product)
        count = _count(loop, product.instruction)
        rates = [
            f"{count * product.multiply_adds / _cycles(loop, core):.{1 if product.is_loop else 2}f}"
            if CORES.index(core) >= CORES.index(product.oldest_core)
            else ""
            for core in CORES
        ]
        cells = [
            f"{product.title}, `{product.instruction}`",
            len(loop),
            count,
            sum("[sp" in line for line in loop),
            *rates,
        ]
        print(f"| {' | '.join(map(str, cells))} |")


if __name__ == "__main__":
    main()
