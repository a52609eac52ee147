// What data.py wrote: the rows, the ratios between them, and the facts that belong to no row.

import { bytesBlock, jsonBlock } from "#blocks";
import { ratiosOf } from "#ratios";
import { rowsOf } from "#results";

const [results, ratios] = await Promise.all([jsonBlock("results"), bytesBlock("ratios")]);

export const report = results;
export const allRows = rowsOf(report.rows);
export const rowsById = new Map(allRows.map((row) => [row.id, row]));
export const ratioOf = ratiosOf(ratios, allRows);
