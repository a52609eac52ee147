import assert from "node:assert/strict";
import test from "node:test";
import { narrowedRows, narrowedSpec } from "#specs";

const rows = [
  { id: "1", panel: "here", contender: "mkl" },
  { id: "2", panel: "there", contender: "blis" },
  { ids: ["3", "4"], panel: "here", contender: "mine" },
];
const colour = () => ({ field: "contender", scale: { domain: ["mkl", "blis", "mine"], range: ["a", "b", "c"] } });
const panel = (name) => ({
  transform: [{ filter: { field: "panel", equal: name } }],
  layer: [{ encoding: { color: colour() } }],
});
const spec = { concat: [panel("here"), panel("there")], columns: 2, datasets: { rows } };

test("a mean of results that are partly filtered out is never shown as if it were of those left", () => {
  assert.deepEqual(narrowedRows(rows, new Set(["1", "3"])), { rows: [rows[0]], hasPartial: true });
  assert.deepEqual(narrowedRows(rows, new Set(["3", "4"])), { rows: [rows[2]], hasPartial: false });
  assert.deepEqual(narrowedRows([...rows, { panel: "here" }], new Set(["5"])), { rows: [], hasPartial: false });
});

test("empty panels and legend entries go, and the others keep their colours", () => {
  const before = structuredClone(spec);
  const { concat } = narrowedSpec(spec, [rows[0], rows[2]], false);
  assert.deepEqual(
    concat.map(({ layer }) => layer[0].encoding.color.scale),
    [{ domain: ["mkl", "mine"], range: ["a", "c"] }],
  );
  assert.deepEqual(spec, before);
});
