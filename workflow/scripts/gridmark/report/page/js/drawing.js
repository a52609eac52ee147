// Draws one figure with Vega, and answers the pointer.

import { choose } from "#address";
import { summaryOf } from "#cells";
import { fill, make } from "#dom";
import { rounded } from "#format";

const tooltip = document.getElementById("tooltip");
const isNarrow = matchMedia("screen and (max-width: 40rem)");
const OPTIONS = { mode: "vega-lite", renderer: "svg", actions: false, tooltip: false, defaultStyle: false };

/** Returns Vega's view. For a row of the data, `about` gives its `values` and the one `result` that it shows, if any. */
export async function draw(spec, rows, canvas, about) {
  // Vega-Lite would copy and hash the rows several times over, so they go straight to Vega.
  const patch = (compiled) => {
    compiled.data.find(({ name }) => name === "rows").values = rows;
    return compiled;
  };
  const config = { ...spec.config, aria: false };
  const columns = isNarrow.matches ? 1 : spec.columns;
  const { view } = await globalThis.vegaEmbed(canvas, { ...spec, config, columns }, { ...OPTIONS, patch });
  const shown = (item) => {
    // A line runs through many results, and Vega gives it the datum of the first.
    const datum = (!["line", "area"].includes(item?.mark.marktype) && item?.datum) || {};
    if ("_row" in datum) return about(datum._row);
    // A dot of a cloud is the median of those that it covers.
    const medians = Object.entries(datum).map(([name, value]) => [name.replace(/^_(series|count)$/, "$1"), value]);
    return { values: "_series" in datum ? medians : [] };
  };
  view.addEventListener("pointermove", (event, item) => hover(event, shown(item)));
  view.addEventListener("click", (_, item) => shown(item).result && choose({ result: shown(item).result.id }));
  canvas.onpointerleave = () => tooltip.hidePopover();
  const svg = canvas.querySelector("svg");
  svg.style.setProperty("--width", `${svg.getAttribute("width")}px`);
  return view;
}

/** A mark shows its result, and then the values that the figure derived from it. */
function hover({ clientX, clientY }, { result, values }) {
  const isTold = ([name, value]) => value && !/^_|^(panel|work)$/.test(name) && !(result && name in result);
  const text = (value) => (Number.isFinite(value) && !Number.isInteger(value) ? rounded(value) : value);
  const derived = values.filter(isTold).map(([name, value]) => `${name.replaceAll("_", " ")}: ${text(value)}`);
  const lines = [...(result ? summaryOf(result) : []), ...derived];
  if (!lines.length) return tooltip.hidePopover();
  fill(
    tooltip,
    lines.map((line) => make("div", {}, line)),
  ).showPopover();
  tooltip.style.left = `${Math.max(0, Math.min(clientX + 14, innerWidth - tooltip.offsetWidth - 20))}px`;
  tooltip.style.top = `${Math.min(clientY + 14, innerHeight - tooltip.offsetHeight - 8)}px`;
}
