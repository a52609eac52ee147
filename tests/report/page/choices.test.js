import assert from "node:assert/strict";
import test from "node:test";
import { choicesIn, filtersOf, hashOf, NO_FILTERS } from "#address";
import { filtered, rowsOf } from "#results";

const rows = rowsOf({
  count: 3,
  texts: {
    library: [
      [0, 1, 1],
      ["mkl", "a&b=c #1"],
    ],
    title: [
      [0, 0, 1],
      ["gemm float32 64×64×64", "gemm float64 8×8×8"],
    ],
  },
  numbers: { cost: [1, null, 3], device_s: [] },
});
const left = (choices) => filtered(rows, { ...NO_FILTERS, ...choices }).map((row) => row.index);

test("any name survives the address", () => {
  const choices = { ...choicesIn(""), library: ["a&b=c #1", "Größe+%20"], case: "64 × 64", a: "x @ y, 2 threads" };
  assert.deepEqual(choicesIn(new URL(`file:///report.html${hashOf(choices)}`).hash), choices);
});

test("only filters count as filters, and unknown keys are ignored", () => {
  assert.equal(filtersOf(choicesIn("#a=mkl&section=figures&colour=red&case=")), "#");
});

test("values of one filter add up, and different filters narrow each other", () => {
  assert.deepEqual(left({ library: ["mkl", "a&b=c #1"] }), [0, 1, 2]);
  assert.deepEqual(left({ library: ["a&b=c #1"], case: "float32" }), [1]);
  assert.deepEqual(left({ library: ["gone"] }), []);
});

test("a search takes words in any order, and x for ×", () => {
  assert.deepEqual(left({ case: " 64X64 GEMM " }), [0, 1]);
});

test("a missing number is null", () => {
  assert.deepEqual([rows[1].cost, rows[2].cost, rows[2].device_s], [null, 3, null]);
});
