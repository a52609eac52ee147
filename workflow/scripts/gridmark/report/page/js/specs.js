// Narrows a figure's Vega-Lite spec to the results that the filters leave.

/**
 * `sources` has, for each row of a figure's data, the results that it shows. `kept` are the positions of the rows
 * of which every result is left, or none if those are only decoration. `hasPartial` says that others were made from
 * results of which only some are left: they would be wrong for the rest, so they go too.
 */
export function narrowedRows(sources, isLeft) {
  const kept = [];
  let [hasResults, hasPartial] = [false, false];
  sources.forEach((results, position) => {
    if (results.every(isLeft)) {
      kept.push(position);
      hasResults ||= results.length > 0;
    } else {
      hasPartial ||= results.some(isLeft);
    }
  });
  return { kept: hasResults ? kept : [], hasPartial };
}

/** The spec with only the rows in `kept`, and without the panels and legend entries that have none of them. */
export function narrowedSpec({ spec, columns }, kept) {
  const lost = {};
  const isLost = (field, value) => {
    lost[field] ??= new Set(columns[field]).difference(new Set(kept.map((position) => columns[field]?.[position])));
    return lost[field].has(value);
  };
  const panels = structuredClone(spec.concat).filter((panel) => !isLost("panel", panel.transform[0].filter.equal));
  for (const { field, scale } of channelsOf(panels)) {
    if (typeof scale?.domain?.[0] !== "string") continue;
    const isKept = scale.domain.map((value) => !isLost(field, value));
    for (const list of ["domain", "range"]) {
      if (Array.isArray(scale[list])) scale[list] = scale[list].filter((_, index) => isKept[index]);
    }
  }
  return { ...spec, concat: panels };
}

/** The rows in `kept` as objects, each with its position as `_row`. Vega copies them, so unused columns are left out. */
export function rowsIn({ spec, columns }, kept) {
  const rows = kept.map((position) => ({ _row: position }));
  const text = JSON.stringify(spec.concat);
  for (const [name, values] of Object.entries(columns)) {
    if (text.includes(name)) for (const row of rows) row[name] = values[row._row];
  }
  return rows;
}

function channelsOf(charts) {
  return charts.flatMap((chart) => [...Object.values(chart.encoding ?? {}), ...channelsOf(chart.layer ?? [])]);
}
