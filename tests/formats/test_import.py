import json
import shutil
from pathlib import Path

import openpyxl
import pyarrow.parquet as pq
import pytest

from gridmark.formats.importing import import_files
from gridmark.formats.published import UNDATED, date_of
from gridmark.results import load_summary
from gridmark.workloads.gemm import Gemm
from invented import invent
from project import ROOT

REAL = ROOT.parent / "shared/real-results"
COMPOSITE = """<?xml version="1.0"?><PhoronixTestSuite>
<System><Identifier>one</Identifier><Hardware>Processor: A @ 3GHz (8 Cores, 16 Threads), Memory: 16GB</Hardware>
<Software>OS: Some 1</Software><User>alice</User><TimeStamp>2022-02-16 10:00:00</TimeStamp></System>
<System><Identifier>two</Identifier><Hardware>Processor: B</Hardware></System>
<Result><Identifier>pts/t-1</Identifier><Title>T</Title><Description>D</Description><Scale>FPS</Scale>
<Proportion>HIB</Proportion><Data>
<Entry><Identifier>one</Identifier><Value>20</Value><RawString>19:20:21</RawString></Entry>
<Entry><Identifier>two</Identifier><Value></Value><JSON>{"error": "no /home/alice/t"}</JSON></Entry></Data></Result>
<Result><Identifier>pts/t-1</Identifier><Title>T</Title><Description>D</Description><Scale>ms</Scale>
<Proportion>LIB</Proportion><Data><Entry><Identifier>two</Identifier><Value>4.5</Value><RawString/></Entry></Data></Result>
</PhoronixTestSuite>"""


def imported(*paths):
    assert import_files(list(map(Path, paths)), Path("results"))
    return load_summary()


def spreadsheet(path, *rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.create_sheet("Specs").append(["GPU Model", "Card 9"])
    book.save(path)
    return path


def test_a_sheet_is_read_by_its_headers_and_maps_to_a_gridmark_case(project):
    sizes = ["pad_h", "pad_w", "Vertical stride", "Horizontal Stride", "W", "H", "C", "N", "K (filters)", "R", "S"]
    rows = imported(
        spreadsheet(
            "a.xlsx",
            ["Precision", "Int8 inputs, 32 bit math", None, "Convolution results are still in float"],
            [],
            ["Dense Matrix Multiplication", None, "K", "M", "N", "B Transpose", "A Transpose", "Time (msec)"],
            [None, "source", 30, 10, 20, "N", "T", 0.5],
            [None, "source", 30, 10, 20, "N", "T", 0.7],
            [None, "untimed", 1, 1, 1, "N", "N"],
            ["Convolution"],
            [None, None, *sizes, "Forward (msec)", "wrt Inputs (msec)", "wrt Parameters (msec)"],
            [None, None, 0, 1, 2, 3, 40, 30, 4, 2, 8, 5, 7, 2.0, "N/A*", "Not Supported"],
        )
    )
    assert rows[["dtype", "phase", "status"]].values.tolist() == [
        ["float32", "forward", "ok"],
        ["float32", "backward_weights", "unsupported"],
        ["int8", "forward", "ok"],
    ]
    assert rows.loc[0, ["filter_h", "filter_w", "pad_w", "stride_w", "median_s"]].tolist() == [5, 7, 1, 3, 0.002]
    assert rows.loc[2, ["case_id", "value", "unit", "rounds"]].tolist() == [
        Gemm(m=10, n=20, k=30, a_t=True, dtype="int8").id,
        0.5,
        "ms",
        2,
    ]
    assert not rows["verified"].any() and set(rows["source"]) == {"DeepBench: a.xlsx"}

    invent([Gemm(m=10, n=20, k=30, a_t=True, dtype="int8")], ["mkl"])
    project.suite(["mkl"], [{"m": 10, "n": 20, "k": 30, "a_t": True}], dtype="int8")
    project.snakemake("figures")
    assert "Card 9 (published, unverified)" in Path("results/study/figures/gemm-int8-systems.svg").read_text()


def test_phoronix_keeps_units_directions_and_failures_but_no_user(project):
    rows = imported(project.write("composite.xml", COMPOSITE)).sort_values(["hardware", "unit"])
    assert rows[["hardware", "status", "unit", "better"]].values.tolist() == [
        ["one", "ok", "FPS", "higher"],
        ["two", "crashed", "FPS", "higher"],
        ["two", "ok", "ms", "lower"],
    ]
    assert rows["value"].dropna().tolist() == [20, 4.5] and rows["median_s"].dropna().tolist() == [
        pytest.approx(0.0045)
    ]
    assert rows["value_high"].iloc[0] == pytest.approx(22.484, abs=1e-3) and rows["cpu"].iloc[0].endswith("16 Threads)")
    assert "alice" not in project.stored().to_csv()
    project.snakemake("figures", "--config", "suite=stored")
    assert "unverified" in Path("results/stored/report.html").read_text()


def test_google_benchmark_with_only_aggregates_or_an_error(project):
    aggregates = [
        {
            "name": f"a_{kind}",
            "run_name": "a",
            "run_type": "aggregate",
            "aggregate_name": kind,
            "real_time": time,
            "time_unit": "us",
        }
        for kind, time in [("mean", 3), ("median", 2), ("cv", 0.1)]
    ]
    others = [{"name": "b", "run_type": "iteration", "error_occurred": True, "error_message": "no", "real_time": 0}]
    others += [{"name": "c_BigO", "run_name": "c", "run_type": "aggregate", "aggregate_name": "BigO"}]
    context = {"executable": "/home/alice/bench", "host_name": "alices-laptop"}
    rows = imported(project.write("g.json", json.dumps({"context": context, "benchmarks": aggregates + others})))
    assert rows[["case", "library", "status"]].values.tolist() == [["a", "bench", "ok"], ["b", "bench", "crashed"]]
    assert rows["median_s"][0] == pytest.approx(2e-6) and "alice" not in project.stored().to_csv()


def test_importing_twice_adds_nothing_and_a_store_stays_verified(project, capsys):
    invent([Gemm(m=8, n=8, k=8)], ["mkl"], store=Path("colleague/results/store"))
    shutil.copy(project.write("composite.xml", COMPOSITE), "renamed.XML")
    assert imported("composite.xml", "colleague")["verified"].sum() == 1
    files = list(Path("results").rglob("*"))
    imported("renamed.XML", "colleague/results", "results")
    assert list(Path("results").rglob("*")) == files and "0 results added, 3 already there" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("cut.xml", COMPOSITE[:-40], "line"),
        ("late.xml", COMPOSITE.replace("4.5", "fast"), "not 'fast'"),
        ("other.xml", "<html/>", "<html>"),
        ("text.xlsx", "text", "zip"),
        ("other.json", "[1]", "is not a DeepBench"),
        ("empty.json", '{"benchmarks": []}', "no result"),
        ("part.json", '{"targets": ["base"], "data": []}', "has no 'device'"),
        ("deep.json", "[" * 500_000, "nothing of it was added"),
        ("many.xml", "<a>" * 1_000_001, "tags than the limit of 1,000,000"),
        ("large.json", " " * (25 << 20), "larger than the limit of 24 MiB"),
        ("notes.txt", "", "is not a DeepBench"),
    ],
    ids=lambda text: text[:12],
)
def test_an_unreadable_file_is_named_and_adds_nothing(project, capsys, name, text, cause):
    assert not import_files([project.write(name, text)], Path("results"))
    message = capsys.readouterr().err
    assert name in message and cause in message and not Path("results").exists()


GEMM = ["Dense Matrix Multiplication", "M", "N", "K", "A Transpose", "B Transpose", "Time (msec)"]
LSTM = [
    "Recurrent Layers - LSTM",
    "Hidden Units",
    "N",
    "Timesteps",
    "Time Forward (msec)",
    "Time Backward (msec)",
    "TERAFLOPS",
]
SHEET = [["Precision", "float"], GEMM, [None, 8, 8, 8, "N", "N", 0.5], LSTM, [None, 8, 8, 8, 1.0, 2.0, 0.1]]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("Time (msec)", "Duration (msec)", "row 3: it has numbers, but no header above it names a time"),
        ("Time (msec)", "Time (usec)", "row 2: a time is not in milliseconds"),
        ("Dense Matrix Multiplication", "GEMM", "row 2: this header has no section's title"),
        ("Recurrent Layers - LSTM", "LSTM", "row 4: this header has no section's title"),
        ("Time Backward (msec)", "Bwd", "row 5: column 6 has a number, but its header 'bwd' is none of DeepBench's"),
        ("Time Backward (msec)", "Time Forward", "row 4: there are two columns named"),
        ("K", "Depth", "row 3: it has a time, but nothing under the header 'k'"),
        (0.5, "=1/2", "row 3: expected a measured value, not '=1/2'"),
    ],
)
def test_a_sheet_is_imported_whole_or_not_at_all(project, capsys, old, new, cause):
    changed = [[new if cell == old else cell for cell in row] for row in SHEET]
    assert not import_files([spreadsheet(Path("a.xlsx"), *changed)], Path("results"))
    assert cause in capsys.readouterr().err and not Path("results").exists()


def test_what_is_no_result_is_counted(project, capsys):
    sheet = spreadsheet("a.xlsx", *SHEET, [None, 9, 9, 9, 1.0])
    assert len(imported(sheet, project.write("c.xml", COMPOSITE.replace(">LIB<", ">ABSTRACT<")))) == 4 + 2
    output = capsys.readouterr().out
    assert "left out 1 time that the sheet leaves empty" in output and "left out 1 result with no single" in output


def test_a_sheet_may_have_units_totals_and_numbers_as_text(project):
    rows = [SHEET[0], GEMM[::-1], ["(ms)"], ["1,234.5", "N", "N", 8, 8, 8], [1234.5, None, None, 8, 8, 8, "Total"]]
    assert imported(spreadsheet("a.xlsx", *rows))["value"].tolist() == [1234.5]


@pytest.mark.parametrize(("text", "day"), [("28.10.2017", 28), ("10/28/17 09:00", 28), ("Oct 2, 2017", 2)])
def test_a_date_is_read_only_if_it_has_one_reading(text, day):
    assert date_of(text).timetuple()[:3] == (2017, 10, day)
    assert date_of("01/02/17") == date_of(None) == UNDATED


def test_each_run_of_a_program_can_be_seen(project, capsys):
    def run(name, seconds):
        tests = [{"name": "varies", "real_time": seconds, "time_unit": "s"}, {"name": "same", "real_time": 1}]
        return project.write(name, json.dumps({"context": {"executable": "bench"}, "benchmarks": tests}))

    rows = imported(run("before.json", 1), run("after.json", 2), run("again/after.json", 3))
    times = rows[rows["case"] == "varies"].set_index("library")["median_s"]
    assert len(rows) == 6 and sorted(times) == [1, 2, 3] and times[["bench", "bench (after)"]].tolist() == [1, 2]
    assert "so this one is 'bench (after)'" in capsys.readouterr().out
    assert imported(run("copy.json", 2), "before.json", "again/after.json")["id"].tolist() == rows["id"].tolist()


def test_each_system_of_a_store_gets_its_own_folder(project):
    for hardware in ["One", "Two"]:
        invent([Gemm(m=8, n=8, k=8)], ["mkl"], hardware, store=Path("theirs/store"))
    imported("theirs")
    files = list(Path("results/store").glob("*/*"))
    assert len(files) == 2 and all(pq.read_table(file)["system"].to_pylist() == [file.parent.name] for file in files)


def test_rows_that_would_spoil_the_store_are_refused(project, capsys):
    invent([Gemm(m=8, n=8, k=8)], ["mkl"], store=Path("theirs/store"))
    pq.write_table(pq.read_table(next(Path("theirs").glob("*/*/*"))).drop_columns("case_id"), "part.parquet")
    assert not import_files([Path("part.parquet")], Path("results")) and "has no case_id" in capsys.readouterr().err


@pytest.mark.skipif(not REAL.is_dir(), reason="needs the files that other tools really wrote")
def test_real_files(project):
    rows = imported(*(path for path in REAL.iterdir() if path.suffix != ".md"))

    def value(hardware, query):
        (found,) = rows[rows["hardware"].str.contains(hardware)].query(query)["value"]
        return found

    product = "m == 1760 and n == 16 and k == 1760 and not a_t"
    convolution = "w == 700 and n == 4 and filter_w == 20 and phase == 'forward' and dtype == 'float32'"
    assert [value("V100", f"{product} and dtype == '{dtype}'") for dtype in ["float32", "float16"]] == [0.038, 0.02]
    assert [value(card, convolution) for card in ["V100", "MI25"]] == [0.078, 0.208]
    assert value("MI25", "case == 'DeepBench gru forward, float32, 2816 units, batch 32, 1500 steps'") == 847.499
    assert value("^GeForce", "m == 2048 and n == 2048 and k == 2048 and library == 'cublas'") == 66.232
    assert rows.query("library == 'mkl' and m == 32 and n == 32 and k == 32")["gflops"].item() == pytest.approx(
        65.5, abs=0.1
    )
    assert value("7763", "case == 'Tinymembench: Standard Memcpy'") == 23844.2
    assert value("160 CPUs", "case == 'UM_Latency_GPUToGPU/4/0/1/manual_time'") == pytest.approx(216360.3146)
