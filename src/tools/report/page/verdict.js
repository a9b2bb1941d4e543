// The top of the page: did it work, and what to try next.

/** The figure that a rising target would miss first. */
function worstOutput({ outputs, details }) {
  const measured = [...outputs, ...details].filter((output) => output.decibels !== null);
  const targetMet = ({ decibels, allowance = 0 }) => Number(decibels) + allowance;
  const worse = (worst, output) => (targetMet(output) >= targetMet(worst) ? worst : output);
  return measured.reduce(worse, measured[0]);
}

const doubtsSamples = (report) => report.warnings.some((warning) => warning.kind !== "too_few");

/** Returns [tone, headline]. */
function headline(report) {
  const target = `target of ${report.target_decibels} dB`;
  if (report.quantization === "none") return ["plain", "Compiled in float"];
  if (report.quantization === "imported") return ["plain", "Compiled with the model’s own scales"];
  if (report.quantization === "trained") return ["plain", "Compiled with the scales of training"];
  if (report.meets_target === false) return ["bad", `The ${target} is not met`];
  if (report.reason_for_no_verdict) return ["warn", `No verdict on the ${target}`];
  const done = report.meets_target ? `The ${target} is met` : "Quantized, with no target to check";
  if (doubtsSamples(report)) return ["warn", `${done}, but the samples look wrong`];
  return [report.meets_target ? "good" : "plain", done];
}

function explanation(report, worst) {
  if (report.quantization === "none") return ["Nothing is rounded, so there is no error to measure."];
  if (!worst) return ["No error was measured."];
  const decibels = Number(worst.decibels);
  if (decibels === Infinity) return ["Every output equals the float model’s."];
  const name = html("code", worst.name);
  if (!Number.isFinite(decibels)) return ["The output ", name, " bears no relation to the float model’s."];
  const percent = numberText(Number((100 * 10 ** (-decibels / 20)).toPrecision(2)));
  return [
    report.outputs.length + report.details.length > 1 ? "The worst output, " : "The output, ", name,
    `, has an SQNR of ${decibelText(decibels)}: its error is about ${percent}% of its size.`,
  ];
}

function tiles(report, worst) {
  const tile = (label, figure, remark) =>
    html("div", html("span.quiet", label), html("b", figure), html("span.quiet", remark));
  const { samples, timing, target_decibels: target } = report;
  const targetText = target === null ? "no target" : `target ${target - (worst?.allowance ?? 0)} dB`;
  return html("div.tiles",
    worst && tile("Worst SQNR", decibelText(worst.decibels), targetText),
    timing && tile("Time on this CPU", timeText(timing.seconds), cpuText(timing)),
    tile("File", sizeText(report.file_bytes), `${sizeText(report.arena_bytes)} to run`),
    samples.calibration > 0 &&
      tile("Calibration samples", String(samples.calibration), `${samples.held_out || "none"} held out`));
}

function precisionShares(multiplyAdds) {
  const total = sum(Object.values(multiplyAdds));
  if (total === 0) return [];
  const parts = Object.entries(multiplyAdds).sort(([a], [b]) => widthOf(a) - widthOf(b));
  const label = ([precision, count]) => precisionLabel(precision, ` ${shareText(count / total)}`);
  const segment = ([precision, count]) => {
    const node = html(`div.${toneOf(precision)}`);
    node.style.flex = `${(100 * count) / total} 1 0`;
    return node;
  };
  return [
    html("h3", `Precision of the ${countText(total)} multiply-adds`),
    html("div.shares", parts.map(segment)),
    html("div.legend", parts.map(label)),
  ];
}

function verdict(report) {
  const [tone, words] = headline(report);
  const worst = worstOutput(report);
  const advice = report.advice.map(({ text, flags }) =>
    html("li", html("span", text), flags && copyable(flags)));
  return fill(html(`section.${tone}`), { id: "verdict" }, [
    html("h1", words),
    html("p", explanation(report, worst)),
    report.reason_for_no_verdict && html("p", `There is no verdict, as ${report.reason_for_no_verdict}.`),
    tiles(report, worst),
    precisionShares(report.multiply_adds),
    advice.length > 0 && [html("h3", "What to try next"), html("ul.advice", advice)],
  ]);
}
