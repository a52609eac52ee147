"""From stored rows back to their workload and cases, whose traits decide how the rows are treated."""

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import fields
from math import nan
from typing import Any

import pandas as pd

from gridmark.workloads import WORKLOADS, Case, case_from, workload_named


def workload_of(rows: pd.DataFrame) -> type[Case]:
    """The class of rows that all belong to one workload."""
    has_flops, has_bytes = ((rows[work] > 0).any() for work in ["flops", "bytes"])
    return workload_named(rows["workload"].iloc[0], "GFLOP/s" if has_flops else "GB/s" if has_bytes else "s")


def cases_of(rows: pd.DataFrame) -> dict[str, Case]:
    """Rebuild the cases, by label, from rows of the history."""
    stored = rows.drop_duplicates("case")[["case", "case_id", "parameters"]]
    return {label: stored_case(case_id, json.loads(text)) for label, case_id, text in stored.itertuples(index=False)}


def stored_case(case_id: str, record: Mapping[str, Any]) -> Case:
    """The case of a stored row, good for its label and traits.

    A later release may have stored a workload, parameter or value that this one lacks. What is unknown goes into the
    case's variant as text.
    """
    name = record["workload"]
    with suppress(KeyError, TypeError, ValueError):
        known = (
            record.keys() if "operands" in record else {"workload", *(item.name for item in fields(WORKLOADS[name]))}
        )
        case = case_from({key: value for key, value in record.items() if key in known})
        if case.label and case.bytes_moved >= 0:  # either raises for a value that it does not know
            unknown = _settings(case_id, record, but=set(known))
            return _with_traits(case, variant=f"{case.variant} {unknown}".strip()) if unknown else case
    stand_in = case_from({"workload": name, "dtype": record.get("dtype", ""), "operands": ""})
    return _with_traits(stand_in, variant=_settings(case_id, record, but={"dtype", "code"}), bytes_moved=nan, nbytes=0)


def _settings(case_id: str, record: Mapping[str, Any], but: set[str]) -> str:
    """Only those that the id names: it leaves out what has its default."""
    return " ".join(f"{key}={value}" for key, value in record.items() if key not in but and f" {key}=" in case_id)


def _with_traits(case: Case, **traits: object) -> Case:
    kind = type(type(case).__name__, (type(case),), traits)
    changed: Case = kind(**{item.name: getattr(case, item.name) for item in fields(case)})
    return changed
