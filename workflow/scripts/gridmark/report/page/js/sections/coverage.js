// Every case that has no result, and the error of those that have one.

import { detailsLink } from "#cells";
import { make, note, paged, withCode } from "#dom";
import { byText, distinct, groups, isOk } from "#results";
import { shortfalls } from "#shortfalls";
import { narrowed, table } from "#table";
import { term } from "#terms";

const GRIDS_AT_ONCE = 4;
const GRID = { noun: "case", atOnce: 10 };
const MOST_COLUMNS = 8;

export function coverage({ rows }) {
  const missing = shortfalls(rows).flat();
  const own = rows.filter((row) => row.outcome !== "imported");
  const grids = groups(own, "place", "workload").flatMap((alike) =>
    narrowed(distinct(alike, "contender").sort(byText), MOST_COLUMNS).map((names) => [alike, names]),
  );
  return [
    missing.length
      ? [make("h3", {}, "Without a result"), missingTable(missing)]
      : note("Every case that is listed here has a result."),
    grids.length > 0 && note("Each number below is a result's ", term("error"), " against the reference."),
    paged(grids, GRIDS_AT_ONCE, "table", ([alike, names]) => grid(alike, names)),
  ];
}

function missingTable(rows) {
  const columns = [
    { title: "Library", text: (row) => row.contender },
    distinct(rows, "place").length > 1 && { title: "System", text: (row) => row.place },
    { title: "Case", text: (row) => row.title, show: (row) => detailsLink(row, row.title), className: "quiet" },
    {
      title: "Status",
      text: (row) => row.status,
      show: (row) => make("span", { className: row.outcome }, term(row.status)),
    },
    { title: "Reason", text: (row) => row.reason, show: (row) => withCode(row.reason) },
  ];
  return table("cases without a result", rows, columns, { noun: "case" });
}

function grid(rows, names) {
  const word = (row) =>
    !isOk(row) ? row.status : row.outcome === "passed" ? (row.error?.toExponential(0) ?? "ok") : "unverified";
  const column = (name) => {
    const rowOf = (results) => results.find((row) => row.contender === name);
    return {
      title: name,
      text: (results) => (rowOf(results) ? word(rowOf(results)) : ""),
      show: (results) => Boolean(rowOf(results)) && detailsLink(rowOf(results), word(rowOf(results))),
      isNumeric: true,
    };
  };
  const title = `${rows[0].workload} on ${rows[0].place}`;
  const columns = [{ title: "Case", text: ([row]) => `${row.dtype} ${row.case}`.trim() }, ...names.map(column)];
  return make("div", {}, make("h3", {}, title), table(`errors of ${title}`, groups(rows, "case_id"), columns, GRID));
}
