import assert from "node:assert/strict";
import test from "node:test";
import { csv, latex } from "#files";

const rules = { characters: { _: "\\_", ö: '\\"o' }, longTable: 2 };

test("a spreadsheet gets text as text, and numbers as numbers", () => {
  assert.equal(csv([["=1+1", -2, 'a,"b"', null, Number.NaN, "x\ny"]]), `'=1+1,-2,"a,""b""",,,"x\ny"\n`);
});

test("LaTeX keeps two hyphens apart, and composes accents", () => {
  const lines = latex(
    [
      ["a_b", "n"],
      ["--Gro\u0308", "1"],
    ],
    [false, true],
    rules,
  ).split("\n");
  assert.deepEqual([lines[0], lines[2], lines[4]], ["\\begin{tabular}{lr}", "a\\_b & n \\\\", '-{}-Gr\\"o & 1 \\\\']);
});

test("a long table may break across pages", () => {
  assert.match(latex([["n"], ["1"], ["2"], ["3"]], [true], rules), /longtable[\s\S]*\\endhead/);
});
