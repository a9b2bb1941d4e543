"""What llvm-mca predicts for the inner loops of the Arm matrix products. These are models, not timings.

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
    """The model's multiply-adds in one instruction. Wide operands take several."""
    oldest_core: str


PRODUCTS = [
    Product("int8", "neoni8mm/multiply", "usmmla", 32, "cortex-a710"),
    Product("int8", "neondot/multiply", "sdot", 16, "cortex-a55"),
    Product("int16 by int8", "neondot/multiply_wide", "sdot", 8, "cortex-a55"),
    Product("int16 by int16", "neondot/multiply_wide", "sdot", 4, "cortex-a55"),
    Product("int8 and int16", "neon/table", "smlal", 4, "cortex-a53"),
    Product("float", "neon/table", "fmla", 4, "cortex-a53"),
]


def _output(command: list[str], given: str | None = None) -> str:
    return subprocess.run(command, input=given, stdout=subprocess.PIPE, text=True, check=True).stdout


def inner_loops(path: Path) -> Iterator[list[str]]:
    """Those with no branch but the last, which is left out."""
    listing = _output(["aarch64-linux-gnu-objdump", "--disassemble", "--no-show-raw-insn", str(path)])
    straight: dict[str, str] = {}
    for address, instruction in re.findall(r"^ *([0-9a-f]+):\t([^/\n]+)", listing, re.MULTILINE):
        branch = re.match(r"(?:b|b\.\w+|bl|[ct]bn?z)\t.*?([0-9a-f]+) <|ret|blr", instruction)
        if branch is None:
            straight[address] = instruction
            continue
        if branch[1] in straight:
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
    loops = [loop for path in objects for loop in inner_loops(path)]
    if not loops:
        raise SystemExit(f"error: {build} holds no Arm kernels. Build the preset arm first.")
    return max(loops, key=lambda loop: (_count(loop, product.instruction), -_count(loop, "ld2")))


def main() -> None:
    print(f"| Product | Instructions | Multiplies | Spills | {' | '.join(CORES)} |\n|{' --- |' * 8}")
    for product in PRODUCTS:
        loop = _main_loop(Path(sys.argv[1]), product)
        count = _count(loop, product.instruction)
        rates = [
            f"{count * product.multiply_adds / _cycles(loop, core):.1f}"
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
