"""The summary's columns that describe a case: its label, its parameters and its size."""

import json
from collections.abc import Collection, Mapping
from typing import Any

import pandas as pd

from gridmark.analysis.cases import stored_case
from gridmark.base.digests import digest
from gridmark.base.variants import natural_key
from gridmark.config.study import Study
from gridmark.store.schema import EXTERNAL
from gridmark.workloads import WORKLOADS, Case, FileCase

# A parameter is missing in the rows of other workloads. Nullable types keep it from becoming a float.
NULLABLE: dict[object, str] = {int: "Int64", bool: "boolean"}
# Every summary has these, whichever workloads it holds.
REQUIRED = {"dtype": "str", "phase": "str", "mode": "str", "bytes": "float", "dense_id": "str"}
# What a user's file adds to its record, besides its parameters.
FILE_FACTS = ("code", "operands")


def case_columns(rows: pd.DataFrame, study: Study, taken: Collection[str]) -> pd.DataFrame:
    """One row per case, with its `position`: the suite's cases in its order, then other stored ones, then tests.

    A parameter whose name is `taken` by another column, as a user's `kernel` is, gets an underscore.
    """
    in_suite = {case.id: case for case in study.cases}
    records = {case_id: case.record for case_id, case in in_suite.items()}
    others: dict[str, Case] = {}
    tests: dict[str, str] = {}
    for case_id, text in rows.drop_duplicates("case_id")[["case_id", "parameters"]].itertuples(index=False):
        if case_id in in_suite and not isinstance(in_suite[case_id], FileCase):
            continue  # without a user's file, only the store knows its operands
        records[case_id] = record = json.loads(text)
        if record["workload"] == EXTERNAL:
            tests[case_id] = record["test"]
        else:
            (in_suite if case_id in in_suite else others)[case_id] = stored_case(case_id, record)

    in_order = [*in_suite.items(), *sorted(others.items(), key=lambda item: (_by_size(item[1]), item[0]))]
    columns = [
        _columns(case, records[case_id], taken) | {"case_id": case_id, "case": study.display.label_of(case)}
        for case_id, case in in_order
    ]
    for case_id in sorted(tests, key=lambda case_id: (natural_key(tests[case_id]), case_id)):
        columns.append({"case_id": case_id, "workload": EXTERNAL, "case": tests[case_id]})

    cases = pd.DataFrame(columns)
    cases = cases.reindex(columns=list(dict.fromkeys([*cases, *REQUIRED]))).astype(_types(columns) | REQUIRED)
    cases["dtype"] = cases["dtype"].mask(cases["dtype"] == "")
    # Two ONNX files, or two imported tests, may have the same name. Their ids mostly end in a digest of what differs.
    labels = cases["case"]
    for mark in [lambda case_id: case_id[-4:], lambda case_id: digest(case_id)[:6]]:
        if (is_ambiguous := cases.duplicated(["workload", "dtype", "case"], keep=False)).any():
            cases["case"] = cases["case"].mask(is_ambiguous, labels + " #" + cases["case_id"].map(mark))
    return cases.rename_axis("position").reset_index()


def _columns(case: Case, record: Mapping[str, Any], taken: Collection[str]) -> dict[str, Any]:
    twin = case.dense_twin
    columns = {"phase": "forward", "bytes": float(case.bytes_moved), "dense_id": twin.id if twin else None}
    is_file = "operands" in record
    built_in = WORKLOADS[case.workload].__dataclass_fields__ if case.workload in WORKLOADS else {}
    for name, value in record.items():
        is_free = name not in taken or name in built_in or name in ("workload", "dtype", "phase")
        if not (is_file and name in FILE_FACTS):
            columns[name if is_free else f"{name}_"] = json.dumps(value) if isinstance(value, list | dict) else value
    return columns


def _types(records: list[dict[str, Any]]) -> dict[str, str]:
    """The nullable type of each column that needs one. Users' workloads may give one name values of several types."""
    found: dict[str, set[type]] = {}
    for record in records:
        for name, value in record.items():
            found.setdefault(name, set()).add(type(value))
    single = {name: NULLABLE[kind] for name, (kind, *others) in found.items() if kind in NULLABLE and not others}
    return single | {
        name: "str" for name, kinds in found.items() if len(kinds - {type(None)}) > 1 and kinds - {int, float}
    }


def _by_size(case: Case) -> tuple[Any, ...]:
    """Heavy cases are grouped by variant first, which keeps a model's batch sizes together."""
    return case.workload, case.dtype, case.variant if case.is_heavy else "", case.flops, case.sizes
