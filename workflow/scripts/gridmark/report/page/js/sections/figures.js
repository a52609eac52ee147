// The figures of report/figures.py, drawn again by Vega from the results that the filters leave.

import { downloads } from "#actions";
import { choose } from "#address";
import { jsonBlock, textBlock } from "#blocks";
import { summaryOf } from "#cells";
import { fill, make, note } from "#dom";
import { csv } from "#files";
import { rounded } from "#format";
import { report, rowsById } from "#report";
import { narrowedRows, narrowedSpec } from "#specs";

// A figure's lengths are printed points. On a screen its 8 pt text is magnified by up to this much.
const MAGNIFICATION = 1.7;
const PNG_SCALE = 300 / 72;
// Figures out of sight are drawn after this pause, unless they have so many rows that the page would stall.
const PAUSE_MS = 600;
const MOST_ROWS_UNSEEN = 2000;

const tooltip = document.getElementById("tooltip");
const isNarrow = matchMedia("screen and (max-width: 40rem)");
const observer = new IntersectionObserver(drawSeen, { rootMargin: "400px" });
const waiting = new Map(); // for each figure's element, the number of its rows and the function that draws it
const views = [];
let loading;
let turn;

async function load() {
  const [script, specs] = await Promise.all([textBlock("vega"), jsonBlock("figures")]);
  await import(URL.createObjectURL(new Blob([script], { type: "text/javascript" })));
  return specs;
}

export function figures({ history }) {
  if (!report.figures.length) return note("These results have no figures.");
  // It keeps the height of the figures that it replaces, so that the page does not jump.
  const style = `min-height: ${document.getElementById("drawings")?.offsetHeight ?? 0}px`;
  const holder = make("div", { id: "drawings", ariaBusy: "true", style }, note("Drawing…"));
  // The answers are painted first.
  clearTimeout(turn);
  waiting.clear();
  observer.disconnect();
  turn = setTimeout(async () => {
    loading ??= load();
    const specs = await loading;
    if (holder.isConnected) place(holder, specs, new Set(history.map((row) => row.id)));
  });
  return holder;
}

function place(holder, specs, ids) {
  for (const view of views.splice(0)) view.finalize();
  const elements = report.figures.flatMap((about, index) => {
    const left = narrowedRows(specs[index].datasets.rows, ids);
    return left.rows.length || left.hasPartial ? [figure(about, specs[index], left)] : [];
  });
  fill(holder, elements.length ? elements : note("No figure shows these results."));
  Object.assign(holder, { ariaBusy: "false", style: "" });
  turn = setTimeout(drawUnseen, PAUSE_MS);
}

function figure({ name, title, caption }, spec, { rows, hasPartial }) {
  const partly = "results of which the filters leave only some";
  if (!rows.length) return note(make("b", {}, title), ` is hidden: each of its marks combines ${partly}.`);
  const canvas = make("div", { className: "canvas waiting" });
  let drawing;
  const draw = () => {
    waiting.delete(canvas);
    observer.unobserve(canvas);
    drawing ??= render(narrowedSpec(spec, rows, isNarrow.matches), canvas, title);
    return drawing;
  };
  waiting.set(canvas, { size: rows.length, draw });
  observer.observe(canvas);
  const columns = Object.keys(rows[0]).filter((column) => !column.startsWith("_") && column !== "ids");
  const files = downloads(name, {
    SVG: ["svg", async () => (await draw()).toSVG()],
    PNG: ["png", async () => blobOf(await (await draw()).toCanvas(PNG_SCALE))],
    CSV: ["csv", () => csv([columns, ...rows.map((row) => columns.map((column) => row[column]))])],
  });
  const omitted = hasPartial && ` Marks that combine ${partly} are left out.`;
  const words = make(
    "span",
    {},
    caption,
    omitted,
    " Unfiltered, for a paper: ",
    make("code", {}, `figures/${name}.pdf`),
  );
  return make("figure", { "data-name": name }, canvas, make("figcaption", {}, words, files));
}

// A line runs through many results, and Vega gives it the datum of the first.
const datumOf = (item) => (["line", "area"].includes(item?.mark.marktype) ? null : item?.datum);
const blobOf = (canvas) => new Promise((resolve) => canvas.toBlob(resolve));

async function render(spec, canvas, title) {
  const options = { mode: "vega-lite", renderer: "svg", actions: false, tooltip: false, defaultStyle: false };
  const { view } = await globalThis.vegaEmbed(canvas, spec, options);
  views.push(view);
  view.addEventListener("pointermove", (event, item) => hover(event, datumOf(item)));
  view.addEventListener("click", (_, item) => rowsById.has(datumOf(item)?.id) && choose({ result: item.datum.id }));
  canvas.onpointerleave = () => tooltip.hidePopover();
  const svg = canvas.querySelector("svg");
  svg.style.setProperty("--width", `${svg.getAttribute("width")}px`);
  svg.style.setProperty("--magnification", MAGNIFICATION);
  canvas.ariaLabel = title;
  canvas.classList.remove("waiting");
  return view;
}

/** A mark shows its result, and then the values that the figure derived from it. */
function hover({ clientX, clientY }, datum) {
  if (!datum?.panel && !datum?.id) return tooltip.hidePopover();
  const row = rowsById.get(datum.id);
  const isTold = (name, value) =>
    !/^_|^(ids?|panel|work)$/.test(name) && value && typeof value !== "object" && !(row && name in row);
  const values = Object.entries(datum).filter(([name, value]) => isTold(name, value));
  const derived = values.map(
    ([name, value]) =>
      `${name.replaceAll("_", " ")}: ${Number.isFinite(value) && !Number.isInteger(value) ? rounded(value) : value}`,
  );
  fill(
    tooltip,
    [...(row ? summaryOf(row) : []), ...derived].map((line) => make("div", {}, line)),
  ).showPopover();
  tooltip.style.left = `${Math.max(0, Math.min(clientX + 14, innerWidth - tooltip.offsetWidth - 20))}px`;
  tooltip.style.top = `${Math.min(clientY + 14, innerHeight - tooltip.offsetHeight - 8)}px`;
}

function drawSeen(entries) {
  for (const { target, isIntersecting } of entries) {
    if (isIntersecting) waiting.get(target)?.draw();
  }
}

function drawUnseen() {
  const next = waiting.values().find(({ size }) => size <= MOST_ROWS_UNSEEN);
  next?.draw();
  if (next) turn = setTimeout(drawUnseen, PAUSE_MS / 20);
}

addEventListener("beforeprint", () => {
  for (const { draw } of [...waiting.values()]) draw();
});
