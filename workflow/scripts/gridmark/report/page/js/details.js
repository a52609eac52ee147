// One result in full: its numbers, the command that repeats it, its provenance and its samples.

import { command } from "#actions";
import { choices, choose } from "#address";
import { bytesBlock } from "#blocks";
import { caveatsOf, colourOf, named } from "#cells";
import { fill, make, note, withCode } from "#dom";
import { counted, range, rounded, seconds, timeUnit, withUnit } from "#format";
import { allRows, report, rowsById } from "#report";
import { roundsOf } from "#samples";
import { table } from "#table";
import { term } from "#terms";

const dialog = document.querySelector("dialog");
const PROVENANCE = ["measured_at", "library", "version", "kernel", "fallback", "driver", "build", "stopped", "key"];
let samples;

export async function showDetails(id) {
  const row = rowsById.get(id);
  if (!row) return dialog.close();
  samples ??= bytesBlock("samples");
  const rounds = roundsOf(row, await samples, allRows.length, report.sampleSteps);
  if (choices().result !== id) return;
  fill(
    document.getElementById("details"),
    make("h2", { id: "details-title" }, row.title),
    make("p", {}, named(row), ` on ${row.place} `, caveatsOf(row)),
    facts(numbersOf(row)),
    row.command && repeating(row),
    row.runs && [make("h3", {}, "Runs"), make("p", {}, row.runs)],
    rounds.length > 0 && [make("h3", {}, "Samples"), samplesTable(row, rounds)],
    make("h3", {}, "Provenance"),
    facts([...PROVENANCE.map((name) => [name, row[name]]), ...flattened(JSON.parse(row.provenance || "{}"))]),
  );
  dialog.showModal();
  dialog.scrollTop = 0;
}

function numbersOf(row) {
  const timed = (middle, low, high) => middle && [seconds(middle), high > low && ` (${range(low, high, seconds)})`];
  const interval = range(row.value_low, row.value_high);
  return [
    ["Status", row.outcome === "passed" ? term("verified") : term(row.status)],
    ["Reason", row.reason && withCode(row.reason)],
    ["Source", row.source],
    [
      "As reported",
      row.value !== null && `${rounded(row.value)} ${row.unit}${interval && ` (${interval})`}; ${row.better} is better`,
    ],
    [["Time per call, with its ", term("interval", "95% interval")], timed(row.median_s, row.low_s, row.high_s)],
    [term("adjusted", "Adjusted time"), timed(row.adjusted_s, row.adjusted_low_s, row.adjusted_high_s)],
    [term("device", "Time on the device"), timed(row.device_s)],
    [[term("noisy", "Noisy"), ": what to do"], row.advice && withCode(row.advice)],
    [term("fallback", "Fallback"), row.fallback],
    [term("round", "Rounds"), row.outcome !== "imported" && row.rounds > 0 && String(row.rounds)],
    ...Object.entries(report.details).map(([name, label]) => [label, row[name] !== null && withUnit(name, row[name])]),
  ];
}

function repeating(row) {
  const needs = [row.needs, row.case_needs].filter(Boolean).join(", ");
  return [
    make("h3", {}, "To repeat it"),
    command(`${row.command} ${row.case_command}`),
    note(
      withCode("Run it in a clone of gridmark. With the package installed, leave out `./run`. "),
      needs && `It needs these of yours: ${needs}. `,
      !row.is_current &&
        row.status === "ok" &&
        "It measures the build that is installed, and this result is of an earlier one.",
    ),
  ];
}

function samplesTable(row, rounds) {
  const all = rounds.flatMap((round) => round.times);
  const [least, most] = [Math.min(...all), Math.max(...all)];
  const [scale, unit] = timeUnit(row.median_s);
  const dot = (time) => {
    const left = most > least ? (100 * Math.log(time / least)) / Math.log(most / least) : 50;
    return make("i", { className: "ink", title: seconds(time), style: `left: ${left}%; background: ${colourOf(row)}` });
  };
  const columns = [
    { title: "Round", heading: term("round", "Round"), text: (round) => String(round.number) },
    {
      title: "Loops of",
      text: (round) => counted(round.calls, "call"),
      data: { calls: (round) => round.calls },
      className: "whole",
    },
    {
      title: range(least, most, seconds),
      show: (round) => make("div", { className: "dots" }, round.times.map(dot)),
      className: "picture",
    },
    {
      title: `Time per call, ${unit}`,
      text: (round) => round.times.map((time) => rounded(time / scale)).join(", "),
      data: { seconds: (round) => round.times.map((time) => time.toPrecision(4)).join(" ") },
    },
  ];
  return table(`samples of ${row.contender} ${row.title}`, rounds, columns, { noun: "round" });
}

function flattened(nested) {
  return Object.entries(nested).flatMap(([name, value]) => {
    if (value?.constructor === Object && !["tuning", "definition"].includes(name)) return flattened(value);
    const isPlain = typeof value !== "object" || value === null;
    return [[name, isPlain ? String(value ?? "") : JSON.stringify(value).replace("{}", "")]];
  });
}

function facts(pairs) {
  const entry = ([name, value]) => [make("dt", {}, name), make("dd", {}, value)];
  return make("dl", { className: "facts" }, pairs.filter(([, value]) => value).map(entry));
}

dialog.onclose = () => choices().result && !dialog.open && choose({ result: "" });
