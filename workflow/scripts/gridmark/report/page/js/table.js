// A table that is shown in pages and can be downloaded whole.
//
// A column has a `title` and a function `text` from an item to its cell. It may also have:
//   show       a function that gives the cell's elements, if they are more than its text
//   heading    the same for the title
//   data       for the CSV, the functions that give its unrounded values, by heading
//   isNumeric  true to align it to the right
// A column with no `text` is only a picture, and is not downloaded.

import { downloads } from "#actions";
import { inPages, make } from "#dom";
import { csv, latex } from "#files";
import { whole } from "#format";
import { report } from "#report";

const ROWS_AT_ONCE = 25;

export function table(name, items, allColumns, { noun = "row", atOnce = ROWS_AT_ONCE, rowClass = () => "" } = {}) {
  const columns = allColumns.filter(Boolean);
  const className = (column) => column.className ?? (column.isNumeric ? "number" : "");
  const heading = (column) =>
    make("th", { scope: "col", className: className(column) }, column.heading ?? column.title);
  const cell = (item, column, index) =>
    make(
      index ? "td" : "th",
      { scope: index ? null : "row", className: className(column) },
      (column.show ?? column.text)(item),
    );
  const line = (item) =>
    make(
      "tr",
      { className: rowClass(item) },
      columns.map((column, index) => cell(item, column, index)),
    );
  const body = make("tbody");
  const more = inPages(body, items, atOnce, noun, line);
  const element = make("table", { "aria-label": name }, make("thead", {}, make("tr", {}, columns.map(heading))), body);
  const foot = make("div", { className: "foot" }, more, tableDownloads(name, items, columns));
  return [make("div", { className: "scroll" }, element), foot];
}

export function tableDownloads(name, items, allColumns) {
  const columns = allColumns.filter((column) => column.text);
  const lines = (fields) => [fields.map(([title]) => title), ...items.map((item) => fields.map(([, of]) => of(item)))];
  const values = columns.flatMap((column) => Object.entries(column.data ?? { [column.title]: column.text }));
  const texts = columns.map((column) => [column.title, column.text]);
  return downloads(name, {
    CSV: ["csv", () => csv(lines(values))],
    LaTeX: [
      "tex",
      () =>
        latex(
          lines(texts),
          columns.map((column) => column.isNumeric),
          report.latex,
        ),
    ],
  });
}

/** A column of whole numbers. */
export function countColumn(title, of, heading) {
  return { title, heading, text: (item) => whole(of(item)), data: { [title]: of }, isNumeric: true };
}

/** Splits the subjects of a table's columns into lists of similar length, so that each table fits a sheet of paper. */
export function narrowed(subjects, most) {
  const size = Math.ceil(subjects.length / Math.ceil(subjects.length / most));
  return [...Map.groupBy(subjects, (_, index) => Math.floor(index / size)).values()];
}
