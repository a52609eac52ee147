"""Speed against size. Systems stand side by side, on one scale."""

from dataclasses import replace

import pandas as pd

from gridmark.analysis.cases import workload_of
from gridmark.analysis.speeds import unit_of, with_rates, work_column
from gridmark.base.numbers import rounded
from gridmark.report.axes import scale_for
from gridmark.report.bars import plot_or_bars
from gridmark.report.gaps import results_in
from gridmark.report.marks import Legend
from gridmark.report.plots import Quantity
from gridmark.report.style import Canvas, Drawing, with_panels


def draw(rows: pd.DataFrame, canvas: Canvas) -> Drawing | None:
    peak = rows["peak_gflops" if work_column(rows) == "flops" else "peak_gbps"]
    rows = with_rates(rows).assign(peak=peak if workload_of(rows).has_ceiling else float("nan"))
    rows = rows[rows["rate"] != 0]
    if results_in(rows).empty:
        return None
    # A slow library may lie flat along a linear axis, but the leaders of a case or system must not.
    quantity = replace(
        rate_of(rows, "peak"), scale=scale_for(results_in(rows).groupby(["place", "case"])["rate"].max())
    )
    legend = Legend.of(rows, canvas.looks)
    return plot_or_bars("Throughput", with_panels(rows), quantity, canvas, legend, ["work", "peak"])


def rate_of(rows: pd.DataFrame, peak: str | None = None) -> Quantity:
    unit = unit_of(rows)
    return Quantity(
        unit, ("rate", "low", "high"), lambda rate: f"{rounded(rate)} {unit}", guide=peak, guide_key="measured peak"
    )
