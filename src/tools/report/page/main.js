// Each section is [id, label in the header, heading, function that gives the contents].
const SECTIONS = [
  ["warnings", "Warnings", "Warnings and notes", warningsSection],
  ["agreement", "Findings", "What float and the file find", agreementSection],
  ["outputs", "Outputs", "Error of each output", outputsSection],
  ["network", "Network", "Error along the network", networkSection],
  ["comparison", "Training", "Float, fake-quantized and deployed", comparisonSection],
  ["layers", "Layers", "Most sensitive layers", layersSection],
  ["ranges", "Ranges", "Histograms and chosen ranges", rangesSection],
  ["tensors", "Tensors", "Precision of each tensor", tensorsSection],
  ["rescales", "Rescales", "Rescales", rescalesSection],
  ["time", "Time", "Time per step", timeSection],
];

function showReport(report) {
  if (report.title) document.title = `${report.title} · Intaglio report`;
  const isVerification = report.format === "intaglio-verification";
  const shown = isVerification ? VERIFICATION_SECTIONS
    : SECTIONS.filter(([id]) => (id === "comparison" ? report.comparison.length : id !== "agreement" || report.agreement));
  const links = shown.map(([id, label]) => fill(html("a", label), { href: `#${id}` }, []));
  const sections = shown.map(([id, , heading, contents]) =>
    fill(html("section", html("h2", heading)), { id }, contents(report)));
  const title = html("span.name", report.title);
  document.body.append(
    html("header", html("div", html("b", "Intaglio report"), title, html("nav", links))),
    html("main", (isVerification ? verificationVerdict : verdict)(report), sections));
}

showReport(JSON.parse(document.getElementById("data").textContent));
