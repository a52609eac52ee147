"""DeepBench's spreadsheets. Sections are found by their titles and columns by their headers."""

import io
import re
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import openpyxl

from gridmark.base.spelling import plain
from gridmark.config.parameters import readers
from gridmark.formats.published import Machine, Published, Test, date_of, number
from gridmark.workloads import WORKLOADS, Case

TOOL = "DeepBench"
SIZES = {"m": "m", "n": "n", "k": "k"}
# For the start of each section's title: the workload, and the parameter that each column header sets.
SECTIONS = {
    "dense matrix": ("gemm", SIZES | {"a transpose": "a_t", "b transpose": "b_t"}),
    "sparse matrix": ("sparse_gemm", SIZES | {"sparsity": "sparsity"}),
    "convolution": (
        "conv2d",
        {name: name for name in ["w", "h", "c", "n", "k", "pad_w", "pad_h"]}
        | {"s": "filter_w", "r": "filter_h", "horizontal stride": "stride_w", "vertical stride": "stride_h"},
    ),
    "recurrent": ("rnn", {"hidden units": "hidden", "input": "hidden", "n": "batch", "timesteps": "timesteps"}),
    "all-reduce": ("all_reduce", {"size # floats": "size", "# chips / accelerator cards": "ranks", "# nodes": "ranks"}),
}
# The headers of columns that hold times, and the parameters that each implies.
TIMES: dict[str, dict[str, str]] = {
    **{name: {} for name in ["time", "forward", "sparse time", "mean all reduce time"]},
    "dense time": {"storage": "dense"},
    "wrt inputs": {"phase": "backward_data"},
    "wrt parameters": {"phase": "backward_weights"},
    **{f"time {phase}": {"phase": phase} for phase in ["forward", "backward"]},
    **{f"time backward wrt {phase}": {"phase": f"backward to the {phase}"} for phase in ["inputs", "weights"]},
}
PRECISIONS = {"int8": "int8", "16 bit": "float16", "float": "float32", "single": "float32"}
MOST_ROWS, MOST_COLUMNS = 20_000, 100

type Row = Sequence[Any]


def read(content: bytes) -> Iterator[Published]:
    with warnings.catch_warnings(action="ignore"):  # openpyxl warns about the Excel features that it drops
        book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
        sheets = {sheet.title: list(sheet.iter_rows(1, MOST_ROWS, 1, MOST_COLUMNS, values_only=True)) for sheet in book}
    specs = next((rows for title, rows in sheets.items() if plain(title) == "specs"), [])
    pairs = ([str(cell).strip() for cell in row if cell is not None] for row in specs)
    facts = {pair[0]: pair[1] for pair in pairs if len(pair) > 1 and pair[1] != "-"}
    by_name = {plain(name): value for name, value in facts.items()}
    if not (name := by_name.get("gpu model") or by_name.get("cpu model") or by_name.get("cpu")):
        raise ValueError("it has no sheet `Specs` with a GPU Model or CPU Model")
    stack = [
        f"{label[: -len(' version')]} {value}"
        for label, value in facts.items()
        if re.match("cud|rocm|miopen|eigen", plain(label))
    ]
    common = Published(
        machine=Machine(name, facts),
        library="deepbench",
        version=", ".join(stack) or None,
        work=Test(""),
        date=date_of(book.properties.created),
        unit="ms",
    )
    results: dict[tuple[str, Case | Test], list[Published]] = {}
    for title, rows in sheets.items():
        for result in _sheet(title, rows, common):
            results.setdefault((result.library, result.work), []).append(result)
    # Some shapes appear twice in a sheet. Their times become the runs of one result.
    for first, *repeats in results.values():
        runs = [result.value for result in [first, *repeats] if result.value] if repeats else []
        yield replace(first, runs=runs)


def _sheet(name: str, rows: list[Row], common: Published) -> Iterator[Published]:
    notes: list[str] = []
    headers: list[str] = []
    title = ""
    for line, row in enumerate(rows, 1):
        texts = [plain(re.sub(r"\(.*", "", cell)) if isinstance(cell, str) else "" for cell in row]
        if found := next((text for text in filter(None, texts[:3]) if text.startswith(tuple(SECTIONS))), None):
            title, headers = found, []
        if not title:
            notes += [plain(cell) for cell in row if isinstance(cell, str)]
        elif TIMES.keys() & texts:
            headers = texts
            if any(re.search(r"\((?!ms)", str(cell)) for cell, text in zip(row, texts, strict=True) if text in TIMES):
                raise ValueError(f"sheet {name!r}, row {line}: a time is not in milliseconds")
        elif headers:
            try:
                yield from _results(title, dict(zip(headers, row, strict=True)), notes, common)
            except (ValueError, TypeError) as error:
                raise ValueError(f"sheet {name!r}, row {line}: {error}") from error


def _results(title: str, cells: dict[str, Any], notes: list[str], common: Published) -> Iterator[Published]:
    workload, names = next(section for start, section in SECTIONS.items() if title.startswith(start))
    given = {names[header]: cell for header, cell in cells.items() if header in names and cell is not None}
    for header in sorted(TIMES.keys() & cells.keys()):
        if not given or not (text := plain("" if cells[header] is None else cells[header])) or text.startswith("n/a"):
            continue
        if missing := set(names.values()) - set(given):
            raise ValueError(f"it has a time, but no {min(missing)}")
        shape = {name: readers(WORKLOADS[workload])[name](cell) for name, cell in given.items()}
        shape |= {"dtype": _dtype(workload, notes)} | TIMES[header]
        work: Case | Test
        if workload == "rnn":  # DeepBench's layers omit the input projection, so they are not our `rnn`
            sizes = f"{shape['hidden']} units, batch {shape['batch']}, {shape['timesteps']} steps"
            work = Test(f"DeepBench {title.split()[-1]} {shape['phase']}, {shape['dtype']}, {sizes}")
        else:
            work = WORKLOADS[workload](**shape)
            if cells.get("padded kernels"):
                work = Test(f"DeepBench {workload} {work.dtype} {work.label}, padded")
        result = replace(common, work=work, library=plain(cells.get("selected algorithm") or common.library))
        is_refused = re.fullmatch(r"[a-z ]+", text)
        yield (
            replace(result, failure=("unsupported", text))
            if is_refused
            else replace(result, value=number(cells[header]))
        )


def _dtype(workload: str, notes: list[str]) -> str:
    """Find the precision in the notes above the first section. A note that names this workload comes first."""
    word = {"gemm": "gemm", "conv2d": "conv", "sparse_gemm": "sparse", "rnn": "rnn"}.get(workload)
    if word is None or word == "sparse":
        return "float32"
    for note in [*(note for note in notes if word in note), *notes]:
        if positions := {note.index(phrase): dtype for phrase, dtype in PRECISIONS.items() if phrase in note}:
            return positions[min(positions)]
    raise ValueError("the sheet does not say its precision")
