"""Where a figure's cases stand: along a parameter, along their work, or by name. And which of them lines join."""

import operator
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any

import pandas as pd

from gridmark.analysis.cases import cases_of
from gridmark.analysis.speeds import work_column
from gridmark.base.variants import natural_key
from gridmark.report.axes import PLAIN, SHORT, linear_axis, log_axis, named_axis
from gridmark.report.gaps import results_in
from gridmark.report.style import LINE, Canvas, Spec, text_width, typeset, wrapped
from gridmark.workloads import Case

WORK_TITLES = {"flops": "FLOPs per call", "bytes": "Bytes per call"}
MOST_TICKS, MOST_PANELS, MOST_LABEL_LINES = 12, 12, 4
# The room that a series needs beside the others of its case, and the greatest height of a list of cases as a share
# of the figure's width.
LANE, TALLEST_LIST = 2.5, 0.7


@dataclass(frozen=True)
class Layout:
    """The mappings are by the cases' labels."""

    axis: Spec
    positions: Mapping[str, float]
    joined: set[str]  # in each panel, one line for each series
    details: Mapping[str, str] = field(default_factory=dict)  # cases that differ in these get separate panels
    columns: int | None = None  # if its labels fit only so many
    is_named: bool = False
    list_height: float | None = None  # if the cases run down the figure
    label_width: float = 0  # of such a list


def layout_of(rows: pd.DataFrame, canvas: Canvas, series: int, last: str | None = None) -> Layout:
    """The author's `x`; else the one size that varies; else names, if they fit; else the work.

    `last` names a further case, such as a mean, for which only names have room.
    """
    x, cases, places = canvas.figure.x, cases_of(rows), rows["panel"].nunique()
    labels, parameters, joined = list(rows["case"].unique()), _parameters(cases), _joined(cases)
    varying = parameters.loc[:, parameters.nunique(dropna=False) > 1]
    if x in WORK_TITLES and results_in(rows)[x].gt(0).all():
        return _along_work(rows, x, joined)
    if x and x in parameters:
        return _along_parameter(x, parameters[x], varying, joined, places)
    # Those on a line come first, in order of size.
    labels.sort(key=lambda label: (0, *_size(cases[label])) if label in joined else (1,))
    names = [*labels, *filter(None, [last])]
    across = _across(names, canvas, places, series)
    is_one_size = len(varying.T.drop_duplicates()) == 1 and all(map(_is_number, varying.iloc[:, 0]))
    if not x and is_one_size and len(labels) > 2 and not (last and across):
        return _along_parameter(" = ".join(varying.columns), varying.iloc[:, 0], varying, joined, places)
    if across:
        return replace(across, joined=joined)
    down, work = _down(names, canvas, places, series), work_column(rows)
    height = (down.list_height or 0) * -(-places // (down.columns or 1))
    if x == "case" or height <= TALLEST_LIST * canvas.width or not results_in(rows)[work].gt(0).all():
        return down
    return _along_work(rows, work, joined)


def _parameters(cases: Mapping[str, Case]) -> pd.DataFrame:
    """A text that starts a case's label, as a model does, is replaced by the name that the suite has given it."""

    def shown(value: object, label: str, case: Case) -> object:
        if not (value and isinstance(value, str) and case.label.startswith(value)):
            return value
        rest = case.label.removeprefix(value)
        return label.removesuffix(rest) if label.endswith(rest) else value

    records = [
        {field.name: shown(getattr(case, field.name), label, case) for field in case.parameters()}
        for label, case in cases.items()
    ]
    return pd.DataFrame(records, list(cases), dtype=object)


def _along_work(rows: pd.DataFrame, work: str, joined: set[str]) -> Layout:
    sizes = rows[rows[work] > 0].groupby("case")[work].first()
    return Layout(log_axis(WORK_TITLES[work], sizes, labels=SHORT), dict(zip(sizes.index, sizes, strict=True)), joined)


def _along_parameter(title: str, values: pd.Series, varying: pd.DataFrame, joined: set[str], places: int) -> Layout:
    """Cases that share a value go in separate panels, named for the parameters that tell them apart."""
    apart: list[str] = []
    for name in varying.columns:
        if varying.groupby([values, *apart], dropna=False)[name].nunique().max() > 1:
            apart.append(name)
    details = {
        str(label): ", ".join(value if isinstance(value, str) else f"{name} = {value}" for name, value in row.items())
        for label, row in varying[apart].iterrows()
    }
    counts = Counter(details.values())
    # Panels need lines to be worth their room.
    if not apart or len(counts) * places > MOST_PANELS or min(counts.values()) < 2:
        details = {}
        joined = joined if values.reindex(list(joined)).is_unique else set()
        joined = joined or (set() if apart else set(values.index))
    else:
        joined = set(details)
    if not all(map(_is_number, values)):
        names = sorted(set(map(str, values)), key=natural_key)
        positions = {str(label): names.index(str(value)) for label, value in values.items()}
        return Layout(named_axis(title, names, labelOverlap="greedy"), positions, set(), details, is_named=True)
    return Layout(size_axis(title, values), {str(label): value for label, value in values.items()}, joined, details)


def size_axis(title: str, values: Iterable[float]) -> Spec:
    """With ticks at the sizes themselves. It is logarithmic if that spreads them more evenly."""
    sizes = sorted(set(map(float, values)))
    ticks = sizes[:: -(-len(sizes) // MOST_TICKS)]
    middle = sizes[len(sizes) // 2] if len(sizes) % 2 else sum(sizes[len(sizes) // 2 - 1 :][:2]) / 2
    is_log = sizes[0] > 0 and middle < (sizes[0] + sizes[-1]) / 4 + (sizes[0] * sizes[-1]) ** 0.5 / 2
    if is_log:
        return log_axis(title, sizes, labels=PLAIN, ticks=ticks if len(sizes) <= MOST_TICKS else ())
    return linear_axis(title, sizes, labels=PLAIN, ticks=ticks)


def _across(labels: list[str], canvas: Canvas, places: int, series: int) -> Layout | None:
    """Names under the plot, if they fit. Two places may give up standing side by side for that."""
    for columns in dict.fromkeys([canvas.columns(places), 1 if places <= 2 else canvas.columns(places)]):
        room = canvas.panel_width(columns) / len(labels)
        if room < LANE * series:
            continue
        texts = ["\n".join(wrapped(typeset(label), room - 2)) for label in labels]
        if all(text_width(text) <= room and text.count("\n") < MOST_LABEL_LINES for text in texts):
            return Layout(named_axis(None, texts), _numbered(labels), set(), columns=columns, is_named=True)
    return None


def _down(labels: list[str], canvas: Canvas, places: int, series: int) -> Layout:
    columns = canvas.columns(places, narrowest=230)
    texts = ["\n".join(wrapped(typeset(label), 0.42 * canvas.width / columns)) for label in labels]
    step = max(LINE * max(text.count("\n") + 1 for text in texts) + 2, 4 + LANE * series)
    axis, width = named_axis(None, texts, is_vertical=True), max(map(text_width, texts))
    return Layout(axis, _numbered(labels), set(), {}, columns, True, len(labels) * step, width)


def _numbered(labels: list[str]) -> dict[str, float]:
    return {label: index for index, label in enumerate(labels)}


def _joined(cases: Mapping[str, Case]) -> set[str]:
    """All the cases if they grow from one to the next; else the cubes, whose sizes are equal, if there are several."""
    steps = list(pairwise(sorted(cases.values(), key=_size)))
    if steps and all(a.variant == b.variant and all(map(operator.le, a.sizes, b.sizes)) for a, b in steps):
        return set(cases)
    cubes = {label for label, case in cases.items() if case.sizes == case.sizes[:1] * 3 and not case.variant}
    return cubes if len(cubes) > 1 else set()


def _size(case: Case) -> tuple[Any, ...]:
    return case.flops, case.sizes


def _is_number(value: object) -> bool:
    return pd.api.types.is_number(value) and not pd.api.types.is_bool(value)
