// The sections under the verdict. Each gives the contents that follow its heading.

const lead = (words) => html("p.lead", words);
const nameColumn = (heading) => [heading, "name", (item) => item.name];
const precisionColumn = ["Precision", "short", (item) => precisionLabel(item.precision)];
const reasonColumn = ["Reason", "words", (item) => item.reason];
const shapeColumn = ["Shape", "short", (item) => item.shape && shapeText(item.shape)];

function nothingToShow(report) {
  return [lead({
    none: "The model is in float, so there is nothing to show.",
    imported: "The model came with its scales, so nothing was calibrated or measured.",
    trained: "The scales are training’s, so the compiler measured nothing here.",
    calibrated: "The model has nothing that this applies to.",
  }[report.quantization])];
}

function warningsSection({ warnings, notes, samples }) {
  const message = (tone, label, words) => html(`p.message.${tone}`, html("b", label), " ", words);
  const allWell = samples.calibration ? "Nothing looks wrong with the samples." : "No samples were used.";
  return [
    !warnings.length && lead(allWell),
    ...warnings.map((warning) => message("warn", "Warning:", warning.message)),
    ...notes.map((note) => message("plain", "Note:", note)),
  ];
}

function agreementSection({ agreement }) {
  const pointsText = (points) => `${points.toFixed(1)} ${agreement.title}`;
  const picture = (source, caption) =>
    html("figure", fill(html("img"), { src: source, alt: caption }, []), html("figcaption", caption));
  const pair = (sample) => html("div",
    html("h3", sample.sample, html("span.quiet", ` ${pointsText(sample.points)}`)),
    html("div.pair", picture(sample.float, "Float"), picture(sample.file, "This file")));
  return [
    lead(`With what float finds in ${counted(agreement.samples, "sample")} as the labels, the file has ` +
      `${pointsText(agreement.points)}, of 100. That is stricter than real labels, since a box that moves or a ` +
      "score that crosses 0.25 counts even where float is no better. " +
      (agreement.worst.length ? "These are the samples on which the two differ most." : "")),
    html("div.pairs", agreement.worst.map(pair)),
  ];
}

const errorsLead = (report, method) => [
  "SQNR against the float model, worst first. " +
    "Higher is better: 20 dB is an error of 10%, and 40 dB of 1%. ",
  method,
  report.details.length > 0 && "Rows without a shape are parts of an output, " +
    "scores that a selection ranks, or the worst of all in other lighting. ",
  report.selections_are_forced && "Each TopK or filter makes the float model’s choices.",
];

/** `threshold` is the SQNR that each row should reach, in dB, or null. */
function errorsTable({ outputs, details }, threshold, thresholdName) {
  const status = ({ decibels, allowance = 0 }) => {
    if (threshold === null || decibels === null) return false;
    const bar = allowance ? `${thresholdName} less ${allowance} dB` : thresholdName;
    return Number(decibels) + allowance >= threshold ? html("span.status.good", `reaches ${bar}`)
      : html("span.status.bad", `under ${bar}`);
  };
  const sqnrOf = (output) => Number(output.decibels ?? Infinity);
  const worstFirst = [...outputs, ...details].sort((a, b) => sqnrOf(a) - sqnrOf(b));
  const hasIds = outputs.some((output) => output.agreement !== null);
  const agreementText = ({ agreement }) => typeof agreement === "number" && shareText(agreement);
  return table(worstFirst, [
    nameColumn("Output"), shapeColumn,
    ["SQNR", "number", (output) => decibelText(output.decibels)],
    ["Cosine", "number", (output) => (output.cosine === null ? "–" : Number(output.cosine).toFixed(6))],
    ...(hasIds ? [["Agreement", "number", agreementText]] : []),
    ["", "number", status],
  ]);
}

function outputsSection(report) {
  const { outputs, samples } = report;
  if (!worstOutput(report))
    return [lead("No error was measured."), table(outputs, [nameColumn("Output"), shapeColumn])];
  const method = samples.held_out ? `Measured on ${counted(samples.held_out, "held-out sample")}. `
    : "Measured on the calibration samples, so it is optimistic. ";
  return [lead(errorsLead(report, method)), errorsTable(report, report.target_decibels, "the target")];
}

function networkSection(report) {
  const layers = report.layers.filter((layer) => layer.decibels !== null);
  if (!layers.length) return nothingToShow(report);
  const used = PRECISIONS.filter((precision) => layers.some((layer) => layer.precision === precision));
  return [
    lead(`The SQNR of each layer’s ${report.quantization === "trained" ? "input" : "result"} against the ` +
      "float model, with all the quantization before it. Higher is better, and a lasting drop shows where " +
      "error enters. Point at a layer for its name."),
    html("div.legend", used.map((precision) => precisionLabel(precision))),
    errorPlot(layers, report.target_decibels),
  ];
}

function layersSection(report) {
  if (!report.layers.length) return nothingToShow(report);
  const noise = (decibels) => (decibels === null ? 0 : Math.min(10 ** (-Number(decibels) / 10) || 0, 1e30));
  const total = sum(report.layers.map((layer) => noise(layer.alone_decibels))) || 1;
  const share = (layer) => noise(layer.alone_decibels) / total;
  const layers = [...report.layers].sort((a, b) =>
    share(b) - share(a) || noise(b.alone_in_int8_decibels) - noise(a.alone_in_int8_decibels));
  return [
    lead("Single-layer sensitivity: the SQNR of the outputs if only that layer were quantized, at its " +
      "present precision and in int8. The layers that add the most error come first."),
    table(layers, [
      ["Layer", "name", (layer) => html("span", layer.module, layer.module && " ",
        html(layer.module ? "span.quiet" : "span", layer.name))],
      precisionColumn,
      ["Sensitivity", "number", (layer) => decibelText(layer.alone_decibels)],
      ["In int8", "number", (layer) => decibelText(layer.alone_in_int8_decibels)],
      ["Share of error", "number", (layer) => shareText(share(layer))],
      ["", "short", (layer) => bar(share(layer) / (share(layers[0]) || 1), toneOf(layer.precision))],
      ["Multiply-adds", "number", (layer) => countText(layer.multiply_adds)],
      reasonColumn,
    ]),
  ];
}

function comparisonSection({ comparison }) {
  const ifMeasured = (value, show) => (value === null ? "–" : show(value));
  return [
    lead("The SQNR of each call’s input, and then of the outputs: in training’s fake quantization and in " +
      "the deployed model, both against float. For the last two columns, every layer before was given " +
      "the deployed model’s codes."),
    table(comparison, [
      nameColumn("Call"),
      ["Fake-quantized", "number", (row) => decibelText(row.fake_quantized_decibels)],
      ["Deployed", "number", (row) => decibelText(row.deployed_decibels)],
      ["Codes that differ", "number", (row) => ifMeasured(row.differing_codes, shareText)],
      ["By at most", "number", (row) => ifMeasured(row.largest_difference, String)],
    ], 40),
  ];
}

function rangesSection(report) {
  if (!report.tensors.length) return nothingToShow(report);
  return [
    lead(`The values that ${report.quantization === "trained" ? "the example gave" : "calibration saw"}, ` +
      "with counts on a log scale. The tinted band is what the codes cover, and red bars are clipped. " +
      "Where each channel has its own scale, the lower drawing shows what each saw (grey) and covers " +
      "(tinted)."),
    listing(report.tensors, { holder: html("div.cards"), draw: rangeCard, first: 8 }),
  ];
}

function tensorsSection(report) {
  if (!report.tensors.length) return nothingToShow(report);
  const widestFirst = [...report.tensors].sort((a, b) => widthOf(b.precision) - widthOf(a.precision));
  const groupColumn = ["Group", "number", (tensor) => String(tensor.group)];
  return [
    lead("Every tensor that is quantized or could be, the widest precisions first. Those of one group " +
      "exchange codes, and so have one precision. Shapes have their channels last."),
    table(widestFirst, [nameColumn("Tensor"), shapeColumn, groupColumn, precisionColumn, reasonColumn]),
  ];
}

function rescalesSection(report) {
  if (!["calibrated", "trained"].includes(report.quantization)) return nothingToShow(report);
  if (!report.rescales.length) return [lead("None: no concatenation changes the codes of its inputs.")];
  return [
    lead("These tensors are rounded a second time, to the scale of a concatenation that they enter."),
    table(report.rescales, [
      ["Tensor", "name", (rescale) => rescale.tensor],
      ["Concatenation", "name", (rescale) => rescale.concat],
      reasonColumn,
    ]),
  ];
}

function timeSection({ timing, steps }) {
  if (!timing) return [lead("The model does not run on made-up inputs, so it was not timed.")];
  const total = sum(steps.map((step) => step.seconds)) || 1;
  const slowestFirst = steps.map((step, index) => ({ ...step, index })).sort((a, b) => b.seconds - a.seconds);
  const nodes = ({ sources }) =>
    sources.slice(0, 3).join(", ") + (sources.length > 3 ? ` and ${sources.length - 3} more` : "");
  const inputs = timing.inputs === "sample" ? "a calibration sample" : "made-up inputs";
  return [
    lead(`The median of ${counted(timing.runs, "run")} on ${inputs}, slowest first. These times are from ` +
      `the CPU that made this report (${cpuText(timing)}); run “intaglio bench --steps” on the one that ` +
      "matters."),
    table(slowestFirst, [
      ["Step", "short", (step) => String(step.index)],
      ["Op", "short", (step) => step.op],
      precisionColumn, shapeColumn,
      ["Time", "number", (step) => timeText(step.seconds)],
      ["Share", "number", (step) => shareText(step.seconds / total)],
      ["", "short", (step) => bar(step.seconds / (slowestFirst[0].seconds || 1), toneOf(step.precision))],
      ["Nodes", "name", nodes],
    ]),
  ];
}
