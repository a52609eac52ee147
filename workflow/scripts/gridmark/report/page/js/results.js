// The results as rows, and which of them the filters leave. data.py writes the columns.

import { FILTERS } from "#address";

/** A row copies the columns that filters and contests go through. It reads the others in place, which opens sooner. */
export function rowsOf({ count, texts, numbers }) {
  const readers = {};
  for (const [name, [codes, values]] of Object.entries(texts)) readers[name] = (index) => values[codes[index]];
  for (const [name, values] of Object.entries(numbers)) readers[name] = (index) => values[index] ?? null;
  class Row {
    constructor(index) {
      this.index = index;
    }
    place;
    library;
    contender;
    workload;
    dtype;
    work;
    case_id;
    title;
    status;
    outcome;
    is_current;
    cost;
    noisy;
  }
  const rows = Array.from({ length: count }, (_, index) => new Row(index));
  for (const [name, read] of Object.entries(readers)) {
    if (name in new Row()) {
      for (const row of rows) row[name] = read(row.index);
    } else {
      Object.defineProperty(Row.prototype, name, {
        get() {
          return read(this.index);
        },
      });
    }
  }
  return rows;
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
  const values = new Set();
  for (const row of rows) values.add(row[column]);
  return [...values].filter(Boolean);
}

/** Lists of the rows that agree in these columns, in order of first appearance. */
export function groups(rows, column, ...others) {
  const lists = [...Map.groupBy(rows, (row) => row[column]).values()];
  return others.length ? lists.flatMap((list) => groups(list, ...others)) : lists;
}

export const isOk = (row) => row.status === "ok";
export const count = (rows, test) => rows.reduce((sum, row) => sum + Boolean(test(row)), 0);

export function least(items, value) {
  let [best, lowest] = [items[0], value(items[0])];
  for (const item of items) {
    const candidate = value(item);
    if (candidate < lowest) [best, lowest] = [item, candidate];
  }
  return best;
}

/** As Python sorts text, whatever the reader's language. */
export const byText = (a, b) => Number(a > b) - Number(a < b);
