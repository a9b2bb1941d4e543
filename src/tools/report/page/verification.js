// The page of `intaglio verify`.

function verificationVerdict(report) {
  const outcome = report.passes ? "passes" : "fails";
  return fill(html(`section.${report.passes ? "good" : "bad"}`), { id: "verdict" }, [
    html("h1", `The file ${outcome} on ${counted(report.samples.length, "sample")}`),
    html("p", explanation(report, worstOutput(report))),
    report.failures.map((failure) => html("p.message.warn", html("b", "Failed:"), " ", failure)),
  ]);
}

function verifiedOutputsSection(report) {
  return [lead(errorsLead(report, "")), errorsTable(report, report.min_decibels, "the threshold")];
}

function samplesSection({ samples }) {
  const describe = ({ name, overshoot }) =>
    `${name} (${numberText(Number(overshoot.toPrecision(2)))} times its range)`;
  const clippedText = ({ clipped }) => clipped && (clipped.slice(0, 5).map(describe).join(", ") || "Nothing");
  return [
    lead("Each sample’s worst SQNR, worst first. The first few were also searched for tensors that go " +
      "beyond their ranges. If some do, calibrate on more samples like those."),
    table(samples, [
      nameColumn("Sample"),
      ["SQNR", "number", (sample) => decibelText(sample.decibels)],
      ["In", "name", (sample) => sample.worst],
      ["Clipped", "words", clippedText],
    ]),
  ];
}

const VERIFICATION_SECTIONS = [
  ["outputs", "Outputs", "Error of each output", verifiedOutputsSection],
  ["samples", "Samples", "The worst samples", samplesSection],
];
