"""Draws the latency table of the documentation, so that the two cannot disagree.

python -m benchmarks.chart docs/benchmarks.md > docs/speed.svg
"""

import sys
from html import escape
from pathlib import Path

COLUMN = "To fastest peer"
LEFT, TOP, ROW, WIDTH = 150, 34, 22, 480


def read_ratios(document: str) -> dict[str, float]:
    [table] = [block for block in document.split("\n\n") if f"| {COLUMN} |" in block]
    titles, _, *rows = ([cell.strip(" *") for cell in line.split("|")[1:-1]] for line in table.splitlines())
    return {row[0]: float(row[titles.index(COLUMN)].removesuffix("x")) for row in rows}


def draw(ratios: dict[str, float]) -> str:
    unit = WIDTH / max(*ratios.values(), 1)
    bottom = TOP + ROW * len(ratios)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{LEFT + WIDTH + 60}" height="{bottom + 26}" '
        'font-family="sans-serif" font-size="13" fill="#222">',
        '<rect width="100%" height="100%" fill="#fff"/>',
        '<text x="10" y="20" font-weight="bold">Speed against ONNX Runtime, OpenVINO and XNNPACK</text>',
    ]
    for index, (name, ratio) in enumerate(ratios.items()):
        y, color = TOP + ROW * index, "#2a6f97" if ratio >= 1 else "#b5651d"
        parts += [
            f'<text x="{LEFT - 8}" y="{y + 13}" text-anchor="end">{escape(name)}</text>',
            f'<rect x="{LEFT}" y="{y}" width="{ratio * unit:.0f}" height="{ROW - 5}" fill="{color}"/>',
            f'<text x="{LEFT + max(ratio, 1) * unit + 6:.0f}" y="{y + 13}">{ratio:.2f}x</text>',
        ]
    parts += [
        f'<path d="M{LEFT + unit:.0f} {TOP - 4}V{bottom + 4}" stroke="#222" stroke-dasharray="3"/>',
        f'<text x="{LEFT + unit:.0f}" y="{bottom + 18}" text-anchor="middle">the fastest peer</text>',
    ]
    return "\n".join([*parts, "</svg>"])


if __name__ == "__main__":
    print(draw(read_ratios(Path(sys.argv[1]).read_text("utf-8"))))
