// The plot of the SQNR after each layer, in the order of the network.

/** A shape for each precision, so that colour is not the only sign. */
function markPath(precision, x, y, r) {
  if (precision === "int8") return `M${x - r} ${y}a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0`;
  if (precision === "int16") return `M${x - r} ${y - r}h${2 * r}v${2 * r}h${-2 * r}z`;
  return `M${x} ${y - 1.3 * r}l${1.2 * r} ${2.2 * r}h${-2.4 * r}z`;
}

/** The smallest of 1, 2, 5, 10, 20 and so on that is `atLeast` or more. */
function roundInterval(atLeast) {
  const decade = 10 ** Math.floor(Math.log10(Math.max(atLeast, 1)));
  return decade * [1, 2, 5, 10].find((factor) => factor * decade >= atLeast);
}

/** An SQNR far beyond what integers reach would flatten the others, so it is drawn on the edge. */
function decibelAxis(values, target) {
  const shown = [...values, target ?? NaN].filter((value) => value > -20 && value < 80);
  const [least, most] = shown.length ? [smallest(shown), largest(shown)] : [0, 80];
  const tick = Math.max(roundInterval((most - least) / 7), 2);
  const low = tick * Math.floor((least - 1) / tick);
  const high = tick * Math.ceil((most + 1) / tick);
  return { low, high, tick, isCut: values.some((value) => value > high) };
}

function drawErrors(layers, target, width, height) {
  const [left, right, top, bottom] = [58, width - 10, 12, height - 40];
  const values = layers.map((layer) => Number(layer.decibels));
  const { low, high, tick, isCut } = decibelAxis(values, target);
  const pitch = (right - left) / layers.length;
  const x = (index) => left + pitch * (index + 0.5);
  const y = (value) => bottom - (bottom - top) * Math.min(Math.max((value - low) / (high - low) || 0, 0), 1);
  const rule = (kind, value) => svg("line", { class: kind, x1: left, x2: right, y1: y(value), y2: y(value) });
  const label = (words, across, down, anchor) =>
    svg("text", { x: across, y: down, "text-anchor": anchor }, words);

  const parts = [label("Layer, from the input to the outputs", (left + right) / 2, height - 3, "middle")];
  for (let value = low; value <= high; value += tick) {
    const words = `${isCut && value === high ? "≥" : ""}${numberText(value)} dB`;
    parts.push(rule("grid", value), label(words, left - 8, y(value) + 4, "end"));
  }
  const stride = roundInterval(70 / pitch);
  for (let number = stride; number <= layers.length; number += stride)
    parts.push(label(String(number), x(number - 1), bottom + 17, "middle"));
  if (target !== null && target >= low && target <= high)
    parts.push(rule("target", target), label("Target for the outputs", left + 6, y(target) - 6, "start"));
  const points = values.map((value, i) => `${x(i)},${y(value)}`).join(" ");
  parts.push(svg("polyline", { class: "trace", points }));
  const radius = Math.min(Math.max(pitch / 2.5, 1.75), 4);
  for (const precision of PRECISIONS) {
    const marks = layers.map((layer, i) =>
      layer.precision === precision ? markPath(precision, x(i), y(values[i]), radius) : "");
    parts.push(svg("path", { class: `marks ${precision}`, d: marks.join("") }));
  }
  const indexAt = (across) => Math.floor((across - left) / pitch);
  return { parts, placeOf: (i) => [x(i), y(values[i])], indexAt };
}

function errorPlot(layers, target) {
  const picture = svg("svg", { height: "100%", role: "img", "aria-label": "The SQNR after each layer" });
  const cursor = svg("circle", { class: "cursor", r: 7, hidden: "" });
  const tip = fill(html("div.tip"), { role: "status", hidden: "" }, []);
  const plot = fill(html("div.plot", picture, tip), { tabindex: 0 }, []);
  let drawn;
  let current = 0;

  const setHidden = (isHidden) => [cursor, tip].forEach((node) => node.toggleAttribute("hidden", isHidden));
  const show = (index) => {
    current = Math.min(Math.max(index, 0), layers.length - 1);
    const layer = layers[current];
    const [x, y] = drawn.placeOf(current);
    fill(cursor, { cx: x, cy: y }, []);
    tip.replaceChildren(
      html("div.name", layer.name),
      html("div", precisionLabel(layer.precision), ` · SQNR so far: ${decibelText(layer.decibels)}`),
      html("div.quiet", `Layer ${current + 1}. Sensitivity: ${decibelText(layer.alone_decibels)}`));
    setHidden(false);
    // The tip is measured at the left edge, where the plot's right edge cannot squeeze it.
    tip.style.left = "0";
    const [room, width] = [plot.clientWidth, tip.offsetWidth];
    tip.style.left = `${Math.max(x > room / 2 ? x - width - 14 : Math.min(x + 14, room - width), 0)}px`;
    tip.style.top = `${y > plot.clientHeight / 2 ? y - tip.offsetHeight - 12 : y + 12}px`;
  };
  plot.onpointermove = plot.onpointerdown = (event) =>
    show(drawn.indexAt(event.clientX - plot.getBoundingClientRect().left));
  plot.onpointerleave = plot.onblur = (event) => event.pointerType === "touch" || setHidden(true);
  plot.onfocus = () => show(current);
  plot.onkeydown = (event) => {
    const move = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (move) show(current + move);
  };
  new ResizeObserver(() => {
    drawn = drawErrors(layers, target, Math.max(plot.clientWidth, 120), plot.clientHeight);
    picture.replaceChildren(...drawn.parts, cursor);
  }).observe(plot);
  return plot;
}
