// The results as rows, and which of them the filters leave. data.py writes the columns.

import { FILTERS } from "#address";

/** Each row reads the columns in place, since copying 20,000 of them would take most of the time to open the page. */
export function rowsOf({ count, texts, numbers }) {
  class Row {
    constructor(index) {
      this.index = index;
    }
  }
  const define = (name, get) => Object.defineProperty(Row.prototype, name, { get });
  for (const [name, [codes, values]] of Object.entries(texts)) {
    define(name, function () {
      return values[codes[this.index]];
    });
  }
  for (const [name, values] of Object.entries(numbers)) {
    define(name, function () {
      return values[this.index] ?? null;
    });
  }
  return Array.from({ length: count }, (_, index) => new Row(index));
}

// People type 64x64 for 64×64.
const searchable = (text) => text.toLowerCase().replaceAll("×", "x");

/** The rows that pass every filter. A case passes if its title has each of the words. */
export function filtered(rows, choices) {
  let left = rows;
  for (const column of Object.keys(FILTERS)) {
    const wanted = new Set(choices[column]);
    if (wanted.size) left = left.filter((row) => wanted.has(row[column]));
  }
  const words = searchable(choices.case).split(/\s+/).filter(Boolean);
  if (!words.length) return left;
  const titles = new Set(
    distinct(left, "title").filter((title) => words.every((word) => searchable(title).includes(word))),
  );
  return left.filter((row) => titles.has(row.title));
}

/** A column's values, in order of first appearance and without the empty one. */
export function distinct(rows, column) {
  return [...new Set(rows.map((row) => row[column]))].filter(Boolean);
}

/** Lists of the rows that agree in these columns, in order of first appearance. */
export function groups(rows, column, ...others) {
  const lists = [...Map.groupBy(rows, (row) => row[column]).values()];
  return others.length ? lists.flatMap((list) => groups(list, ...others)) : lists;
}

export const isOk = (row) => row.status === "ok";
export const count = (rows, test) => rows.reduce((sum, row) => sum + Boolean(test(row)), 0);

export function least(items, value) {
  return items.reduce((best, item) => (value(item) < value(best) ? item : best));
}

/** As Python sorts text, whatever the reader's language. */
export const byText = (a, b) => Number(a > b) - Number(a < b);
