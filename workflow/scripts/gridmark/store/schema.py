"""A row of the store, and the Parquet schema that is derived from it."""

import json
from collections.abc import Iterable
from dataclasses import MISSING, dataclass, field, fields, is_dataclass
from datetime import datetime
from types import UnionType
from typing import Annotated, Any, Union, get_args, get_origin, get_type_hints

import pyarrow as pa

from gridmark.worker.record import Int32, Visit

# Raise this when a column changes its type or meaning. A new optional one needs no new format: files that lack it
# open with it empty, and earlier releases pass over it.
FORMAT = 2
FORMAT_KEY = b"gridmark_format"
# The workload of an imported result that is none of gridmark's cases.
EXTERNAL = "external"
ARROW_TYPES = {str: pa.string(), int: pa.int64(), float: pa.float64(), bool: pa.bool_()}
ARROW_TYPES[datetime] = pa.timestamp("us", tz="UTC")


@dataclass(kw_only=True, slots=True)
class Row:
    """One measurement, or one imported result. docs/results.md describes the columns."""

    id: str
    key: str
    system: str
    device: str
    hardware: str
    library: str
    version: str | None = None
    build: str | None = None
    kernel: str | None = None
    driver: str | None = None
    case_id: str
    parameters: str  # JSON
    status: str
    reason: str | None = None
    stopped: str | None = None
    provenance: str  # JSON
    threads: Int32
    disturbed: bool = False
    measured_at: datetime
    flops: float
    error: float | None = None
    call_s: float | None = None
    precision: float | None = None
    budget_s: float | None = None
    timeout_s: float | None = None
    reads: str | None = None  # a digest of the files that the user's code read while it was measured
    reference_state: str | None = None  # the id of the state to which its visits are adjusted
    baseline_key: str | None = None  # of the library that was timed beside it
    relative: list[float] | None = None  # its time over that one's, and the ends of the interval
    visits: list[Visit] = field(default_factory=list)
    # Only for a result that gridmark has not timed itself.
    source: str | None = None
    unit: str | None = None
    better: str | None = None
    value: float | None = None
    runs: list[float] | None = None


def _arrow_type(annotation: Any) -> pa.DataType:
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin in (Union, UnionType):  # every column may be null
        return _arrow_type(arguments[0])
    if origin is Annotated:
        return pa.type_for_alias(arguments[1])
    if origin is list:
        return pa.list_(_arrow_type(arguments[0]))
    if is_dataclass(annotation):
        hints = get_type_hints(annotation, include_extras=True)
        return pa.struct({name: _arrow_type(hint) for name, hint in hints.items()})
    return ARROW_TYPES[annotation]


SCHEMA = pa.schema(_arrow_type(Row), metadata={FORMAT_KEY: str(FORMAT)})


def columns_of(record: Row | Visit) -> dict[str, Any]:
    """A record's fields by name. Unlike `asdict`, it does not copy the samples."""
    return {column.name: getattr(record, column.name) for column in fields(record)}


def table_of(rows: Iterable[Row]) -> pa.Table:
    records = [columns_of(row) | {"visits": list(map(columns_of, row.visits))} for row in rows]
    return pa.Table.from_pylist(records, SCHEMA)


def in_current_format(tables: Iterable[pa.Table]) -> pa.Table:
    """Join tables of any format into one, with the columns that an earlier format lacks left empty."""
    return pa.concat_tables([SCHEMA.empty_table(), *tables], promote_options="permissive")


def checked(table: pa.Table) -> pa.Table:
    """Raises ValueError for rows from elsewhere that would make the store unreadable."""
    for column in fields(Row):
        if column.default is column.default_factory is MISSING and table[column.name].null_count:
            raise ValueError(f"a row has no {column.name}")
    for name in ["parameters", "provenance"]:
        if not all(isinstance(json.loads(text), dict) for text in set(table[name].to_pylist())):
            raise ValueError(f"the {name} of a row are no JSON object")
    return table
