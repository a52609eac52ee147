"""Draws figures in this process, and reads back what a reader would see in them."""

import re
from functools import cache
from typing import NamedTuple
from xml.etree import ElementTree

import yaml

from gridmark.analysis.selection import Selection
from gridmark.analysis.summary import history_of
from gridmark.base.folders import STORE
from gridmark.config import Configuration, load_studies
from gridmark.report.figures import drawings
from gridmark.report.rendering import fitted
from gridmark.store import Store


class Symbol(NamedTuple):
    outline: str
    fill: str


def study(project):
    project._save_config()
    return load_studies(Configuration([], {}), measuring=False)[0]


def history(project):
    return history_of(Selection(study(project), Store(STORE)))


def declare(project, cases, libraries, *figures, **keys):
    """Write a suite of these cases."""
    benchmarks = [
        {"libraries": libraries, **{key: value for key, value in case.record.items() if f"{key}=" in case.id}}
        | {"workload": case.workload}
        for case in cases
    ]
    project.write("study.yaml", yaml.safe_dump({"benchmarks": benchmarks, "figures": list(figures), **keys}))


def first_figure(project):
    return Picture(next(drawings(history(project), study(project).figures)))


class Picture:
    def __init__(self, drawn):
        self.data, self.spec = drawn.data, drawn.spec
        self.svg = fitted(drawn.spec, drawn.figure)
        self._root = ElementTree.fromstring(self.svg)
        self.width, self.height = (float(self._root.get(side)) for side in ["width", "height"])

    def _in(self, group):
        return [mark for parent in self._root.iter() if re.search(group, parent.get("class", "")) for mark in parent]

    @property
    def legend(self):
        symbols = [Symbol(mark.get("d"), mark.get("fill")) for mark in self._in("role-legend-symbol")]
        return dict(zip(self.texts("role-legend-label"), symbols, strict=True))

    @property
    def symbols(self):
        return [Symbol(mark.get("d"), mark.get("fill")) for mark in self._in("mark-symbol role-mark")]

    @property
    def lines(self):
        """The colour, width and number of points of each unbroken stretch of a series' line."""
        return [
            (mark.get("stroke"), float(mark.get("stroke-width")), stretch.count("L") + 1)
            for mark in self._in("mark-line role-mark")
            for stretch in mark.get("d", "").split("M")[1:]
            if "L" in stretch and not mark.get("stroke-dasharray")
        ]

    def texts(self, group="mark-text"):
        return [" ".join(mark.itertext()) for mark in self._in(group)]


@cache
def _validator():
    import altair
    import jsonschema

    return jsonschema.Draft7Validator(altair.vegalite.schema.load_schema())


def validate(spec):
    """Against Vega-Lite's schema. One panel stands for all, since checking is slow."""
    errors = _validator().iter_errors(spec | {"datasets": {}, "concat": spec["concat"][:1]})
    while errors := list(errors):
        deepest = max(errors, key=_depth)
        errors = deepest.context
        assert errors, f"{deepest.json_path}: {deepest.message[:300]}"


def _depth(error):
    return max(map(_depth, error.context), default=len(error.absolute_path))
