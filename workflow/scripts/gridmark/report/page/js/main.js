// Redraws the parts of the page that the address has changed.

import { copyButton } from "#actions";
import { choices, filtersOf } from "#address";
import { link } from "#cells";
import { contests } from "#contests";
import { showDetails } from "#details";
import { completeForPrint, fill, focus, note } from "#dom";
import { showFilters } from "#filters";
import { allRows, ratioOf } from "#report";
import { filtered } from "#results";
import { answers } from "#sections/answers";
import { builds } from "#sections/builds";
import { cases } from "#sections/cases";
import { comparison } from "#sections/comparison";
import { coverage } from "#sections/coverage";
import { figures } from "#sections/figures";
import { introduction } from "#sections/introduction";
import { rankings } from "#sections/rankings";
import { systems } from "#sections/systems";

// Each is a function from the view to the content of the element with its name.
const SECTIONS = { introduction, answers, rankings, comparison, figures, cases, coverage, builds, systems };

// The summary's rows and the cases never measured; not the results of earlier builds.
const isShown = (row) => row.is_current || row.outcome === "unmeasured";
const total = allRows.filter(isShown).length;
const headings = [...document.querySelectorAll("h2[data-short]")];
// With more results than this, the sections out of sight are drawn only after those in view have been painted.
const MOST_AT_ONCE = 5000;
const stale = new Set();
let last = {};
let view;

function viewOf(chosen) {
  const history = filtered(allRows, chosen);
  return {
    history,
    rows: history.filter(isShown),
    contests: Object.values(Object.groupBy(contests(history, ratioOf), rank)).flat(),
  };
}

/** A reader who has merged stores asks first about the systems. Contests that answer nothing come last. */
function rank(contest) {
  if (contest.cases.length === contest.rows.length) return 2;
  return contest.isAcrossSystems ? 0 : 1;
}

const holderOf = (name) => document.querySelector(`[data-content="${name}"]`);

function draw(name) {
  fill(holderOf(name), view.history.length ? SECTIONS[name](view) : note("No result passes the filters."));
  stale.delete(name);
  document.body.ariaBusy = String(stale.size > 0);
}

function drawAll() {
  for (const name of Object.keys(SECTIONS)) stale.add(name);
  const isInView = (name) => {
    const { top, bottom } = holderOf(name).getBoundingClientRect();
    return top < innerHeight && bottom > 0;
  };
  keepingPlace(() => [...stale].filter((name) => allRows.length <= MOST_AT_ONCE || isInView(name)).forEach(draw));
  requestAnimationFrame(() => setTimeout(drawStale));
}

function drawStale() {
  if (stale.size) keepingPlace(() => [...stale].forEach(draw));
}

/** The reader stays in the section that is in view, however those above it grow or shrink. */
function keepingPlace(redraw) {
  const top = (element) => element.getBoundingClientRect().top;
  const heading = scrollY > 0 && headings.slice(1).findLast((one) => top(one) < innerHeight / 2);
  const before = heading && top(heading);
  redraw();
  if (!heading) return;
  scrollBy(0, top(heading) - before);
  if (heading.parentElement.getBoundingClientRect().bottom < innerHeight / 2) heading.scrollIntoView();
}

function update() {
  const now = { ...choices(), filters: filtersOf(choices()) };
  const focused = document.activeElement.id;
  if (now.filters !== last.filters) {
    view = viewOf(now);
    showFilters(now, view.rows.length, total);
    drawAll();
  } else if (now.a !== last.a || now.b !== last.b) {
    draw("comparison");
  }
  document.getElementById(focused)?.focus({ preventScroll: true });
  if (now.result !== last.result) showDetails(now.result);
  const heading = document.getElementById(now.section);
  if (heading) {
    drawStale();
    heading.scrollIntoView();
    focus(heading);
  }
  last = now;
}

fill(
  document.querySelector("nav"),
  headings.map((heading) => link(heading.dataset.short, { section: heading.id })),
);
const methods = document.getElementById("methods");
methods.after(copyButton("Copy paragraph", methods));

addEventListener("popstate", update);
addEventListener("beforeprint", completeForPrint);
update();
document.body.classList.add("ready");
