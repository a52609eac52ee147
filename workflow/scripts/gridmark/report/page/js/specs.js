// Narrows a figure's Vega-Lite spec to the results that the filters leave.
//
// A row of a figure's data names the result that it shows as `id`, or the several that it was made from as `ids`.

/**
 * The rows of which every result is left, or none if those are only decoration. `hasPartial` says that others were
 * made from results of which only some are left: they would be wrong for the rest, so they go too.
 */
export function narrowedRows(rows, ids) {
  const sources = (row) => row.ids ?? (row.id ? [row.id] : []);
  const isLeft = (id) => ids.has(id);
  const left = rows.filter((row) => sources(row).every(isLeft));
  const hasPartial = rows.some((row) => row.ids?.some(isLeft) && !row.ids.every(isLeft));
  return { rows: left.some((row) => sources(row).length) ? left : [], hasPartial };
}

/** The spec with only these rows: without the panels and legend entries that have none, and in one column if `isNarrow`. */
export function narrowedSpec(spec, rows, isNarrow) {
  const lost = new Map();
  const isLost = (field, value) => {
    const valuesIn = (list) => new Set(list.map((row) => row[field]));
    if (!lost.has(field)) lost.set(field, valuesIn(spec.datasets.rows).difference(valuesIn(rows)));
    return lost.get(field).has(value);
  };
  const panels = structuredClone(spec.concat).filter((panel) => !isLost("panel", panel.transform?.[0]?.filter?.equal));
  for (const { field, scale } of channelsOf(panels)) {
    if (typeof scale?.domain?.[0] !== "string") continue;
    const isKept = scale.domain.map((value) => !isLost(field, value));
    for (const list of ["domain", "range"]) {
      if (Array.isArray(scale[list])) scale[list] = scale[list].filter((_, index) => isKept[index]);
    }
  }
  const datasets = { ...spec.datasets, rows: rows.map((row) => ({ ...row })) };
  return { ...spec, concat: panels, datasets, columns: isNarrow ? 1 : spec.columns };
}

function channelsOf(charts) {
  return charts.flatMap((chart) => [...Object.values(chart.encoding ?? {}), ...channelsOf(chart.layer ?? [])]);
}
