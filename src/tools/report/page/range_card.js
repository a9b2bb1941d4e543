// What calibration saw of one tensor, and what its codes cover. page.cc packs the drawings' heights.

const DIGITS = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
const TOP = DIGITS.length - 1;
const unpack = (digits) => [...digits].map((digit) => DIGITS.indexOf(digit));
const box = (left, right, low, high) => `M${left} ${TOP - low}H${right}V${TOP - high}H${left}z`;

function drawing(kind, width, label, shapes) {
  const paths = Object.entries(shapes).map(([name, boxes]) =>
    svg("path", { class: name, d: boxes.join("") }));
  const frame = { viewBox: `0 0 ${width} ${TOP}`, preserveAspectRatio: "none" };
  return svg("svg", { class: kind, ...frame, role: "img", "aria-label": label }, paths);
}

function histogram({ seen, covered, histogram: digits }) {
  const width = seen[1] - seen[0];
  if (!(width > 0)) return [html("p.quiet", "Calibration saw nothing but zeros.")];
  // Headroom can be many times the values' width, and is cut off so that they stay legible.
  const low = Math.max(Math.min(seen[0], covered?.[0] ?? 0), seen[0] - width / 4);
  const high = Math.min(Math.max(seen[1], covered?.[1] ?? 0), seen[1] + width / 4);
  const x = (value) => (100 * (value - low)) / (high - low);
  const band = covered ? [box(x(covered[0]), x(covered[1]), 0, TOP)] : [];
  const shapes = { covered: band, seen: [], clipped: [] };
  const binWidth = width / digits.length;
  unpack(digits).forEach((height, bin) => {
    const start = seen[0] + bin * binWidth;
    const middle = start + binWidth / 2;
    const isClipped = covered && (middle < covered[0] || middle > covered[1]);
    shapes[isClipped ? "clipped" : "seen"].push(box(x(start), x(start + 0.85 * binWidth), 0, 0.92 * height));
  });
  return [
    drawing("histogram", 100, "Histogram", shapes),
    html("div.ends", html("span", numberText(low)), html("span", numberText(high))),
  ];
}

function channelRanges({ count, seen, covered }) {
  const boxes = (digits, inset) => {
    const ends = unpack(digits);
    return Array.from({ length: ends.length / 2 }, (_, i) =>
      box(i + inset, i + 1 - inset, ends[2 * i], ends[2 * i + 1]));
  };
  const columns = seen.length / 2;
  return [
    drawing("channels", columns, "Ranges by channel", {
      covered: boxes(covered, 0.05),
      seen: boxes(seen, Math.max(0.3, 0.5 - columns / 100)),
    }),
    html("div.ends", counted(count, "channel") + (columns < count ? `, pooled into ${columns} columns` : "")),
  ];
}

function rangeCard(tensor) {
  const method = tensor.range_method + (tensor.percentile === null ? "" : ` ${tensor.percentile}`);
  return html(`figure.${toneOf(tensor.precision)}`,
    html("figcaption", html("span.name", tensor.name), precisionLabel(tensor.precision)),
    html("p.quiet", `Seen ${rangeText(tensor.seen)}${tensor.equalized ? " (equalized)" : ""}`),
    html("p.quiet", tensor.covered ? `Covers ${rangeText(tensor.covered)} · ${method}` : "Not rounded"),
    histogram(tensor),
    tensor.channels && channelRanges(tensor.channels));
}
