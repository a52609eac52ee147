"use strict";
// Builds the parts of the page that are too large for static HTML: the bars, the coverage grid and a result's details.

const data = JSON.parse(document.getElementById("data").textContent);
const filters = document.getElementById("filters");
const TESTS_AT_ONCE = 20, GRID_ROWS_AT_ONCE = 50;

const rows = data.keys.map((key, index) => {
  const row = { key, index };
  for (const [name, [codes, values]] of Object.entries(data.texts)) row[name] = values[codes[index]];
  for (const [name, values] of Object.entries(data.numbers)) row[name] = values[index];
  row.isImported = Boolean(row.source) && row.source !== "self-reported";
  row.test = `${row.dtype ? row.workload : ""} ${row.dtype} ${row.case}`.trim();
  return row;
});

// Creates an element. String children become text nodes, so names from the results are never parsed as HTML.
function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

function rounded(value) {
  return value.toLocaleString("en", { maximumSignificantDigits: 3, minimumSignificantDigits: 3 });
}

function timeUnit(value) {
  return value >= 1 ? [1, "s"] : value >= 1e-3 ? [1e-3, "ms"] : [1e-6, "µs"];
}

function seconds(value) {
  const [scale, unit] = timeUnit(value);
  return `${rounded(value / scale)} ${unit}`;
}

// A column's unit is at the end of its name, as in prepare_s and peak_memory_bytes.
function withUnit(column, value) {
  if (value === null) return null;
  if (column === "error") return value.toExponential(1);
  if (column.endsWith("_bytes")) return `${rounded(value / 2 ** 20)} MiB`;
  if (column.endsWith("_s") && !column.endsWith("_per_s")) return seconds(value);
  return Number.isInteger(value) ? value.toLocaleString("en") : rounded(value);
}

function detailsButton(row, text) {
  return make("button", { className: "link", onclick: () => showDetails(row), title: row.reason }, text);
}

// Draws the first `atOnce` items into `holder`, with a button that adds the next ones.
function inPages(holder, items, atOnce, noun, draw) {
  let shown = 0;
  const more = make("button", { onclick: add });
  holder.replaceChildren(more);
  function add() {
    more.before(draw(items.slice(shown, (shown += atOnce))));
    more.textContent = `More of the ${items.length.toLocaleString("en")} ${noun}`;
    more.hidden = shown >= items.length;
  }
  if (items.length) add();
  else holder.replaceChildren(make("p", { className: "note" }, "No result matches the filters."));
}

function barsOf([test, results], hasPlaces) {
  const isPublished = !results[0].dtype, isHigher = isPublished && results[0].better === "higher";
  const names = isPublished ? ["value", "value_low", "value_high"] : ["median_s", "low_s", "high_s"];
  const done = results.filter((row) => row.status === "ok").sort((a, b) => (a[names[0]] - b[names[0]]) * (isHigher ? -1 : 1));
  const values = done.map((row) => row[names[0]]), largest = Math.max(...values);
  const [scale, unit] = isPublished ? [1, results[0].unit] : timeUnit(Math.min(...values));
  const limit = Math.min(1.5 * largest, Math.max(largest, ...done.map((row) => row[names[2]])));
  const share = (value) => (100 * Math.min(value, limit)) / limit;
  const name = (row) => make("td", {}, hasPlaces || row.isImported ? `${row.library} on ${row.place}` : row.library,
    row.source && !row.isImported ? ` (${row.source})` : "");
  const lines = done.map((row) => {
    const [value, low, high] = names.map((column) => row[column]);
    const bar = make("div", { className: "bar", style: `width: ${share(value)}%; background: ${data.colours[row.library]}` });
    const whisker = make("div", { className: "whisker", style: `left: ${share(low)}%; right: ${100 - share(high)}%` });
    const interval = high === null ? "" : ` ± ${Number((100 * (high / value - 1)).toPrecision(2))}%${row.noisy ? "*" : ""}`;
    const count = row.rounds ? `${row.rounds} ${row.isImported ? "runs" : "rounds"}` : "";
    return make("tr", {}, name(row),
      make("td", {}, make("div", { className: "track" }, bar, high === null ? "" : whisker)),
      make("td", {}, detailsButton(row, `${rounded(value / scale)} ${unit}`), interval), make("td", { className: "note" }, count));
  });
  const failures = results.filter((row) => row.status !== "ok").map((row) =>
    make("tr", {}, name(row), make("td", { colSpan: 3, className: row.status }, detailsButton(row, row.status))));
  const direction = done.length ? `${isPublished ? unit : `${unit} per call`}; ${isHigher ? "higher" : "lower"} is better` : "";
  return make("div", {}, make("h3", {}, `${test} `, make("small", {}, direction)),
    make("table", { className: "bars" }, ...lines, ...failures));
}

function gridOf(tests, place) {
  tests = tests.map(([test, results]) => [test, results.filter((row) => row.place === place)]).filter(([, results]) => results.length);
  const libraries = [...new Set(tests.flatMap(([, results]) => results.map((row) => row.library)))].sort();
  const cell = (row) => {
    const accuracy = row.source ? "unverified" : row.error?.toExponential(0);
    return make("td", { className: row.status }, detailsButton(row, row.status === "ok" ? accuracy : row.status));
  };
  const lines = tests.map(([test, results]) => make("tr", {}, make("td", { className: "whole" }, test),
    ...libraries.map((library) => results.find((row) => row.library === library)).map((row) => (row ? cell(row) : make("td")))));
  const head = make("thead", {}, make("tr", {}, ...["", ...libraries].map((heading) => make("th", {}, heading))));
  return lines.length ? make("div", { className: "scroll" }, make("h3", {}, place), make("table", {}, head, ...lines)) : "";
}

// Unpacks a result's samples (see page_data.py), as one [title, times] pair per round.
function roundsOf(row) {
  const sum = (values, end) => values.slice(0, end).reduce((a, b) => a + b, 0);
  const first = sum(data.roundCounts, row.index), sizes = data.roundSizes.slice(first, first + data.roundCounts[row.index]);
  data.bytes ??= new DataView(Uint8Array.from(atob(data.samples), (char) => char.charCodeAt(0)).buffer);
  let offset = sum(data.roundSizes, first);
  const next = () => row.median_s * Math.exp(data.bytes.getInt16(2 * offset++, true) / data.sampleSteps);
  return sizes.map((size, round) => [
    `Round ${round + 1}, in loops of ${data.roundCalls[first + round]}`,
    Array.from({ length: size }, next).map(seconds).join(", "),
  ]);
}

// The shell command that measures this result again.
function commandOf(row, provenance) {
  const quoted = (text) => (/^[\w=.-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`);
  const name = (text) => (/^[a-z][\w.-]*$/i.test(text) ? text : JSON.stringify([text]));
  const { file, ...parameters } = JSON.parse(row.parameters);
  const hardware = /^gpu\d+$/.test(row.device) ? row.device : provenance.hardware.gpu ? "gpu0" : "cpu";
  const variables = Object.entries(provenance.variables).map(([key, value]) => `${key}=${quoted(value)}`);
  const devices = `devices={${hardware}: {threads: ${row.threads}}}`;
  const words = ["gridmark", "measure", "--case", JSON.stringify(parameters), "--config", `library=${name(row.library)}`,
    `device=${hardware}`, devices, "remeasure=all"];
  return [...variables, ...words.map(quoted)].join(" ");
}

function flattened(facts) {
  return Object.entries(facts).flatMap(([name, value]) =>
    value?.constructor === Object && name !== "tuning" ? flattened(value) : [[name, value?.join?.(" ") ?? value]]);
}

function showDetails(row) {
  const table = (pairs) => make("table", {}, ...pairs.filter(([, value]) => value !== null && value !== "").map(
    ([name, value]) => make("tr", {}, make("th", { className: "whole" }, name),
      make("td", {}, typeof value === "object" ? JSON.stringify(value) : String(value)))));
  const provenance = JSON.parse(row.provenance);
  const interval = row.low_s === null ? "" : `, from ${seconds(row.low_s)} to ${seconds(row.high_s)}`;
  const extras = Object.entries(data.details).map(([name, label]) => [label, withUnit(name, row[name])]);
  const samples = row.source ? [["Runs", data.runs[row.index]?.join(", ") ?? "none were published"]] : roundsOf(row);
  document.getElementById("details").replaceChildren(
    make("h3", {}, `${row.test}: ${row.library} on ${row.place}`),
    table([["Status", row.status], ["Reason", row.reason], ["Source", row.source],
      ["As reported", row.value === null ? null : `${row.value} ${row.unit}; ${row.better} is better`],
      ["Time per call", row.median_s === null ? null : seconds(row.median_s) + interval], ...extras]),
    ...(row.isImported ? [] : [make("h3", {}, "To repeat it"), make("pre", {}, commandOf(row, provenance))]),
    make("h3", {}, "Provenance"),
    table([...["measured_at", "version", "kernel", "driver", "stopped", "key"].map((name) => [name, row[name]]), ...flattened(provenance)]),
    ...(samples.length ? [make("h3", {}, "Samples"), table(samples)] : []),
  );
  document.querySelector("dialog").showModal();
  document.querySelector("dialog").scrollTop = 0;
}

function applyFilters() {
  const { text, ...chosen } = Object.fromEntries(new FormData(filters));
  const active = Object.entries(chosen).filter(([, value]) => value);
  for (const element of document.querySelectorAll("[data-about]")) {
    const about = JSON.parse(element.dataset.about);
    element.hidden = active.some(([name, value]) => about[name] && about[name] !== value);
  }
  const shown = rows.filter((row) => active.every(([name, value]) => row[name] === value) && row.test.toLowerCase().includes(text.toLowerCase()));
  const tests = [...Map.groupBy(shown, (row) => row.test)], places = [...new Set(shown.map((row) => row.place))];
  inPages(document.getElementById("bars"), tests, TESTS_AT_ONCE, "tests", (page) => make("div", {}, ...page.map((test) => barsOf(test, places.length > 1))));
  inPages(document.getElementById("grid"), tests, GRID_ROWS_AT_ONCE, "cases", (page) => make("div", {}, ...places.map((place) => gridOf(page, place))));
}

for (const button of document.querySelectorAll("[data-show]")) {
  button.onclick = () => {
    for (const [name, value] of Object.entries(JSON.parse(button.dataset.show))) filters.elements[name].value = value;
    applyFilters();
    document.getElementById("tests").scrollIntoView();
  };
}
filters.oninput = applyFilters;
filters.onsubmit = (event) => event.preventDefault();
applyFilters();
