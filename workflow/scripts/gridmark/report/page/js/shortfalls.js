// The rows that are not `ok`.

import { groups, isOk } from "#results";

const ORDER = ["failed", "unmeasured", "imported", "not_run"];

/** Lists of rows with one place, contender and status: failures, then cases never measured, then the rest. */
export function shortfalls(rows) {
  const alike = groups(
    rows.filter((row) => !isOk(row)),
    "place",
    "contender",
    "status",
  );
  return alike.sort(([a], [b]) => ORDER.indexOf(a.outcome) - ORDER.indexOf(b.outcome));
}
