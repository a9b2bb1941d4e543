// Numbers as people read them. The data spells infinities as strings, which Number() reads.

function decibelText(value) {
  if (value === null) return "–";
  const number = Number(value);
  if (number === Infinity) return "exact";
  return Number.isFinite(number) ? `${number.toFixed(1).replace("-", "−")} dB` : "not finite";
}

function numberText(value) {
  const number = Number(Number(value).toPrecision(3));
  const isExtreme = number !== 0 && (Math.abs(number) < 1e-4 || Math.abs(number) >= 1e6);
  return (isExtreme ? number.toExponential() : String(number)).replace("-", "−");
}

function inUnits(value, units) {
  let power = 0;
  for (; value >= 999.5 && power < units.length - 1; ++power) value /= 1000;
  return `${numberText(value)} ${units[power]}`.trim();
}

const countText = (count) => inUnits(count, ["", "k", "M", "G"]);
const sizeText = (bytes) => inUnits(bytes, ["bytes", "kB", "MB", "GB"]);
const timeText = (seconds) => (seconds === null ? "–" : inUnits(seconds * 1e6, ["µs", "ms", "s"]));
const shareText = (share) => (share > 0 && share < 0.001 ? "<0.1%" : `${Number((100 * share).toFixed(1))}%`);
const shapeText = (shape) => shape.join("×") || "scalar";
const rangeText = ([low, high]) => `${numberText(low)} to ${numberText(high)}`;
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const cpuText = ({ isa, threads }) => `${isa}, ${counted(threads, "thread")}`;
const sum = (values) => values.reduce((total, value) => total + value, 0);
const largest = (values) => values.reduce((most, value) => Math.max(most, value), -Infinity);
const smallest = (values) => values.reduce((least, value) => Math.min(least, value), Infinity);
