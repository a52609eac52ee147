import shutil
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from gridmark.analysis.selection import Selection
from gridmark.analysis.summary import summarise
from gridmark.base.errors import InputError
from gridmark.base.folders import STORE
from gridmark.config import Configuration, load_studies
from gridmark.formats.importing import import_files
from gridmark.results import load_summary
from gridmark.store import Store, rows_in
from gridmark.store.schema import FORMAT_KEY, SCHEMA
from gridmark.workloads.gemm import Gemm
from invented import invent
from project import ROOT, cubes


def test_copying_one_store_into_another_merges_them(project):
    invent([Gemm(m=8, n=8, k=8)], ["numpy"], store=Path("theirs"))
    invent([Gemm(m=16, n=16, k=16)], ["numpy"])
    shutil.copytree("theirs", STORE, dirs_exist_ok=True)
    shutil.copytree("theirs", STORE / "again")
    next(STORE.glob("again/*/*")).rename(STORE / "renamed.parquet")
    assert load_summary()["m"].tolist() == [8, 16]


def test_a_later_format_is_refused_and_a_stray_file_is_named(project, capsys):
    invent([Gemm(m=8, n=8, k=8)], ["numpy"])
    table = pq.read_table(next(STORE.glob("*/*")))
    project.write(STORE / "stray.parquet", "text")
    assert len(Store(STORE).newest) == 1 and "stray.parquet" in capsys.readouterr().err
    pq.write_table(table.replace_schema_metadata({FORMAT_KEY: "999"}), STORE / "later.parquet")
    with pytest.raises(InputError, match="format 999"):
        Store(STORE)


def test_format_2_opens_whole_beside_format_1(project):
    shutil.copytree(ROOT / "tests/formats", STORE, ignore=shutil.ignore_patterns("*.py", "__pycache__"))
    rows = load_summary()
    assert len(rows) == sum(pq.read_metadata(path).num_rows for path in STORE.rglob("*.parquet"))
    assert rows["source"].dropna().tolist() == ["self-reported", "Phoronix Test Suite: composite.xml"]
    assert rows["value"].count() == 2 and rows.loc[rows["workload"] == "model", "weights"].tolist() == [145_578]


def test_format_1_opens_whole(project):
    shutil.copytree(ROOT / "tests/formats/1", STORE)
    project.suite(["numpy"], cubes(24, 64))
    project.studies()
    rows = summarise(Selection(*load_studies(Configuration(), measuring=False), Store(STORE)))
    assert rows[["library", "m", "status"]].values.tolist() == [
        ["faulty", 24, "wrong"],
        ["numpy", 24, "ok"],
        ["faulty", 64, "ok"],
        ["numpy", 64, "ok"],
    ]
    stored = pq.read_table(STORE).to_pandas().set_index("key")
    assert rows["median_s"].tolist() == pytest.approx(stored["call_s"][rows["key"]].tolist(), nan_ok=True)


@pytest.mark.parametrize(
    "path", sorted((ROOT / "tests/formats").glob("[0-9]*/*/*.parquet")), ids=lambda path: path.name
)
def test_every_stored_value_of_every_format_survives_an_import(project, path):
    """So the schema that is derived from Row and Visit has each field of every earlier one, with its type."""
    assert import_files([path], STORE)
    original, copy = pq.read_table(path).flatten(), rows_in(STORE)
    assert copy.schema.equals(SCHEMA)
    for before, after in zip(original.to_pylist(), copy.to_pylist(), strict=True):
        for old, new in [*zip(before.pop("visits"), after["visits"], strict=True), (before, after)]:
            assert repr(old) == repr({name: new[name] for name in old})  # as text, since NaN equals nothing
