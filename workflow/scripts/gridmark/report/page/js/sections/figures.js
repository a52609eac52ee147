// The figures of report/figures.py, drawn again from the results that the filters leave.

import { downloads } from "#actions";
import { jsonBlock, textBlock } from "#blocks";
import { make, note } from "#dom";
import { draw } from "#drawing";
import { csv } from "#files";
import { allRows, report } from "#report";
import { narrowedRows, narrowedSpec, rowsIn } from "#specs";

const PNG_SCALE = 300 / 72;
// Drawing holds up the page, so it waits for a pause in the reader's filtering.
const PAUSE_MS = 250;
// Figures out of sight are drawn too, unless they have so many rows that the page would stall.
const MOST_ROWS_UNSEEN = 2000;

const sources = report.figures.length ? await jsonBlock("sources") : [];
const observer = new IntersectionObserver(drawSeen, { rootMargin: "200px" });
const waiting = new Map(); // for each figure's element, the number of its rows and the function that draws it
const heights = new Map(); // by name, so that a figure that is drawn again does not make the page jump
const views = [];
let loading;
let timer;

/** Vega, and each figure's spec and data. All are needed before printing, which waits for nothing. */
function loaded() {
  loading ??= (async () => {
    await import(URL.createObjectURL(new Blob([await textBlock("vega")], { type: "text/javascript" })));
    return Promise.all(report.figures.map((_, index) => jsonBlock(`figure-${index}`)));
  })();
  return loading;
}

export function figures({ history }) {
  if (!report.figures.length) return note("These results have no figures.");
  clearTimeout(timer);
  waiting.clear();
  observer.disconnect();
  for (const view of views.splice(0)) view.finalize();
  timer = setTimeout(async () => {
    await loaded();
    for (const canvas of waiting.keys()) observer.observe(canvas);
    timer = setTimeout(drawUnseen, 2 * PAUSE_MS);
  }, PAUSE_MS);

  const isLeft = new Uint8Array(allRows.length);
  for (const row of history) isLeft[row.index] = 1;
  const elements = report.figures.flatMap((about, index) => {
    const left = narrowedRows(sources[index], (position) => isLeft[position]);
    return left.kept.length || left.hasPartial ? [figure(about, index, left)] : [];
  });
  return elements.length ? elements : note("No figure shows these results.");
}

function figure({ name, title, caption }, index, { kept, hasPartial }) {
  const partly = "results of which the filters leave only some";
  if (!kept.length) return note(make("b", {}, title), ` is hidden: each of its marks combines ${partly}.`);
  const style = heights.has(name) ? `min-height: ${heights.get(name)}px` : "";
  const canvas = make("div", { className: "canvas waiting", role: "img", ariaLabel: `${title}. ${caption}`, style });
  const render = async () => {
    const content = (await loaded())[index];
    const about = (position) => ({
      result: sources[index][position].length === 1 ? allRows[sources[index][position][0]] : null,
      values: Object.entries(content.columns).map(([column, values]) => [column, values[position]]),
    });
    const view = await draw(narrowedSpec(content, kept), rowsIn(content, kept), canvas.appendChild(make("div")), about);
    Object.assign(canvas, { className: "canvas", style: "" });
    heights.set(name, canvas.offsetHeight);
    views.push(view);
    return view;
  };
  let drawing;
  const drawn = () => {
    waiting.delete(canvas);
    drawing ??= render();
    return drawing;
  };
  waiting.set(canvas, { size: kept.length, drawn });
  const files = downloads(name, {
    SVG: ["svg", async () => (await drawn()).toSVG()],
    PNG: ["png", async () => blobOf(await (await drawn()).toCanvas(PNG_SCALE))],
    CSV: ["csv", async () => csvOf((await loaded())[index].columns, kept)],
  });
  const omitted = hasPartial && ` Marks that combine ${partly} are left out.`;
  const scope =
    kept.length < sources[index].length && " The axes, and any counts in the heading, are those of the whole figure.";
  const words = [caption, scope, omitted, " Unfiltered, for a paper: ", make("code", {}, `figures/${name}.pdf`)];
  return make("figure", { "data-name": name }, canvas, make("figcaption", {}, make("span", {}, words), files));
}

const blobOf = (canvas) => new Promise((resolve) => canvas.toBlob(resolve));

/** Columns that start with _ are only for layout. */
function csvOf(columns, kept) {
  const names = Object.keys(columns).filter((name) => !name.startsWith("_"));
  return csv([names, ...kept.map((position) => names.map((name) => columns[name][position]))]);
}

function drawSeen(entries) {
  for (const { target, isIntersecting } of entries) {
    if (isIntersecting) waiting.get(target)?.drawn();
  }
}

function drawUnseen() {
  const next = waiting.values().find(({ size }) => size <= MOST_ROWS_UNSEEN);
  next?.drawn();
  if (next) timer = setTimeout(drawUnseen, PAUSE_MS / 10);
}

addEventListener("beforeprint", () => {
  for (const { drawn } of [...waiting.values()]) drawn();
});
