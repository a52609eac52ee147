import assert from "node:assert/strict";
import test from "node:test";
import { narrowedRows, narrowedSpec, rowsIn } from "#specs";

const sources = [[1], [2], [3, 4], []];
const columns = { panel: ["here", "there", "here", "here"], series: ["mkl", "blis", "mine", null] };
const fill = { field: "series", scale: { domain: ["mkl", "blis", "mine", "noisy"], range: ["a", "b", "c", "d"] } };
const panel = (name) => ({ transform: [{ filter: { field: "panel", equal: name } }], layer: [{ encoding: { fill } }] });
const spec = { concat: [panel("here"), panel("there")] };
const leaving = (...results) => narrowedRows(sources, (result) => results.includes(result));

test("a mean of results that are partly filtered out is never shown as if it were of those left", () => {
  assert.deepEqual(leaving(1, 3), { kept: [0, 3], hasPartial: true });
  assert.deepEqual(leaving(3, 4), { kept: [2, 3], hasPartial: false });
  assert.deepEqual(leaving(5), { kept: [], hasPartial: false });
});

test("empty panels and legend entries go, and the others keep their colours", () => {
  const before = structuredClone(spec);
  const scales = narrowedSpec({ spec, columns }, [0, 2]).concat.map(({ layer }) => layer[0].encoding.fill.scale);
  assert.deepEqual(scales, [{ domain: ["mkl", "mine", "noisy"], range: ["a", "c", "d"] }]);
  assert.deepEqual(spec, before);
});

test("a row remembers its position", () => {
  assert.deepEqual(rowsIn({ spec, columns: { ...columns, unused: [] } }, [1]), [
    { _row: 1, panel: "there", series: "blis" },
  ]);
});
