// The page's building blocks. Strings only ever become text nodes, so no name is read as markup.

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.flat().filter((child) => child));
  return node;
}

/** `kind` is a tag with classes, as in "p.lead". Children that are null, false or empty are left out. */
function html(kind, ...children) {
  const [tag, ...classes] = kind.split(".");
  return fill(document.createElement(tag), classes.length ? { class: classes.join(" ") } : {}, children);
}

function svg(tag, attributes, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

const PRECISIONS = ["int8", "int16", "float"];
const widthOf = (precision) => PRECISIONS.indexOf(precision);
const toneOf = (precision) => (PRECISIONS.includes(precision) ? precision : "plain");
const precisionLabel = (precision, ...rest) =>
  html(`span.precision.${toneOf(precision)}`, precision, ...rest);

function bar(share, tone) {
  const filled = html("div");
  filled.style.width = `${100 * share}%`;
  return html(`div.bar.${tone}`, filled);
}

function copyable(flag) {
  const code = html("code", flag);
  const button = html("button", "Copy");
  button.onclick = async () => {
    getSelection().selectAllChildren(code);
    try {
      await navigator.clipboard.writeText(flag);
      button.textContent = "Copied";
    } catch {
      button.textContent = "Selected";
    }
  };
  return html("div.flag", code, button);
}

/** Draws only the items that are asked for, so the page opens as fast for any size of model. */
function listing(items, { frame, holder, draw, first }) {
  const prompt = "Filter by name";
  const filter = fill(html("input"), { type: "search", placeholder: prompt, "aria-label": prompt }, []);
  const count = html("span.quiet");
  const more = html("button.more", "Show more");
  let limit = first;
  const update = () => {
    const wanted = filter.value.trim().toLowerCase();
    const matches = items.filter((item) =>
      [item.name, item.module, item.tensor, item.concat, item.op, item.precision, ...(item.sources ?? [])].some(
        (name) => name?.toLowerCase().includes(wanted)));
    holder.replaceChildren(...matches.slice(0, limit).map(draw));
    const shown = Math.min(limit, matches.length);
    count.textContent = matches.length ? `${shown} of ${matches.length}` : "No match";
    more.hidden = matches.length <= limit;
  };
  filter.oninput = () => { limit = first; update(); };
  more.onclick = () => { limit *= 4; update(); };
  update();
  return html("div", items.length > 1 && html("div.controls", filter, count), frame ?? holder, more);
}

/** Each column is [heading, class, item => content]. */
function table(items, columns, first = 10) {
  const holder = html("tbody");
  const headings = columns.map(([heading, kind]) => html(kind === "number" ? "th.number" : "th", heading));
  const frame = html("div.scrolls", html("table", html("thead", html("tr", headings)), holder));
  const draw = (item) => html("tr", columns.map(([, kind, content]) => html(`td.${kind}`, content(item))));
  return listing(items, { frame, holder, draw, first });
}
