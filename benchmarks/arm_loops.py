"""What llvm-mca predicts for the inner loops of the Arm matrix products. These are models, not timings.

    cmake --preset arm && cmake --build --preset arm
    python -m benchmarks.arm_loops build/arm

It needs Debian's llvm-19.
"""

import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

CORES = ["cortex-a53", "cortex-a55", "cortex-a78"]
# For each instruction, the multiply-adds in one.
MULTIPLIES = {"sdot": 16, "smlal": 4, "fmla": 4}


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


def main() -> None:
    objects = Path(sys.argv[1]).glob("src/**/kernels/neon*/*.o")
    loops = [loop for path in objects for loop in inner_loops(path)]
    if not loops:
        raise SystemExit(f"error: {sys.argv[1]} holds no Arm kernels. Build the preset arm first.")
    print(f"| Product | Instructions | Multiplies | Spills | {' | '.join(CORES)} |\n|{' --- |' * 7}")
    for multiply, size in MULTIPLIES.items():
        loop = max(loops, key=lambda loop: _count(loop, multiply))
        count = _count(loop, multiply)
        rates = [
            "" if (multiply, core) == ("sdot", "cortex-a53") else f"{count * size / _cycles(loop, core):.1f}"
            for core in CORES
        ]
        cells = [multiply, len(loop), count, sum("[sp" in line for line in loop), *rates]
        print(f"| {' | '.join(map(str, cells))} |")


if __name__ == "__main__":
    main()
