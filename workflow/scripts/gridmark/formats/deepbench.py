"""DeepBench's spreadsheets. Sections are found by their titles and columns by their headers."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from gridmark.base.spelling import plain
from gridmark.base.units import SECONDS
from gridmark.config.parameters import readers
from gridmark.config.table_rows import TOTAL
from gridmark.config.values import can_read
from gridmark.formats.published import LeftOut, Machine, Published, Test, date_of, number
from gridmark.formats.workbooks import Cells, read_workbook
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
# A section that has one of these sets of columns has all the times that it can have.
COMPLETE = [{"time"}, {"mean all reduce time"}, {"sparse time", "dense time"}, {"time forward", "time backward"}]
COMPLETE += [
    {"forward", "wrt inputs", "wrt parameters"},
    {name for name in TIMES if "backward wrt" in name} | {"time forward"},
]
# The columns whose numbers follow from the others.
DERIVED = re.compile(r".*flops.*|total time|speedup.*|gigabytes/sec|std dev.*|.* algorithm|padded kernels|source|p|q")
# A row with this many numbers may be a result.
NUMBERS_IN_A_RESULT = 3


def read(content: bytes) -> Iterator[Published | LeftOut]:
    sheets, created = read_workbook(content)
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
        date=date_of(created),
        unit="ms",
    )
    seen: set[tuple[str, Case | Test]] = set()
    for title, rows in sheets.items():
        found = [] if rows is specs else list(_sheet(title, rows, common))
        places = {(item.library, item.work) for item in found if isinstance(item, Published)}
        # Two sheets may have the same precision, and differ in something that only their names tell.
        for item in found:
            if isinstance(item, Published) and (item.library, item.work) in seen:
                item = replace(item, library=f"{item.library} ({title})")
            yield item
        seen |= places


def _sheet(name: str, rows: list[Cells], common: Published) -> Iterator[Published | LeftOut]:
    """Every row of numbers is read, counted as left out, or an error."""
    all_texts = [
        [plain(re.sub(r"\(.*", "", plain(cell))) if isinstance(cell, str) else "" for cell in row] for row in rows
    ]
    if not any(_title_in(texts) or TIMES.keys() & texts for texts in all_texts):
        if any(map(_has_numbers, rows)):
            yield LeftOut("sheet", f"named {name!r}, which has none of DeepBench's sections")
        return
    notes: list[str] = []
    headers: list[str] = []
    title = ""
    for line, (row, texts) in enumerate(zip(rows, all_texts, strict=True), 1):
        if not _has_numbers(row) and (found := _title_in(texts)):
            title, headers = found, []
        try:
            if TIMES.keys() & texts:
                _check_headers(row, texts, is_expected=bool(title) and not headers)
                headers = texts
            elif headers and not any(map(TOTAL.fullmatch, texts)):
                _check_columns(title, headers, row)
                yield from _results(title, dict(zip(headers, row, strict=True)), notes, common)
            elif _has_numbers(row) and not headers:
                raise ValueError("it has numbers, but no header above it names a time, as `Time (msec)` does")
            elif not title:
                notes += [plain(cell) for cell in row if isinstance(cell, str)]
        except (ValueError, TypeError) as error:
            raise ValueError(f"sheet {name!r}, row {line}: {error}") from error


def _title_in(texts: list[str]) -> str | None:
    """Outside a header, only the first columns count: the others have notes that may start alike."""
    return next(
        (text for text in (texts if TIMES.keys() & texts else texts[:3]) if text.startswith(tuple(SECTIONS))), None
    )


def _has_numbers(row: Cells) -> bool:
    return sum(cell is not None and can_read(number, cell) for cell in row) >= NUMBERS_IN_A_RESULT


def _check_headers(row: Cells, headers: list[str], is_expected: bool) -> None:
    if not is_expected:
        raise ValueError(f"this header has no section's title, which starts with one of: {', '.join(SECTIONS)}")
    for cell, header in zip(row, headers, strict=True):
        if header in TIMES and re.search(r"\((?!ms)", plain(cell)):
            raise ValueError("a time is not in milliseconds")
        if header in TIMES and headers.count(header) > 1:
            raise ValueError(f"there are two columns named {cell!r}")


def _check_columns(title: str, headers: list[str], row: Cells) -> None:
    """Numbers under an unknown header may be the times that the section lacks."""
    if any(times <= set(headers) for times in COMPLETE) or not _has_numbers(row):
        return
    known = {*TIMES, *_section(title)[1]}
    width = max(position for position, header in enumerate(headers, 1) if header)  # beyond it are people's jottings
    for position, (header, cell) in enumerate(zip(headers[:width], row, strict=False), 1):
        if cell is not None and header not in known and not DERIVED.fullmatch(header) and can_read(number, cell):
            raise ValueError(f"column {position} has a number, but its header {header!r} is none of DeepBench's")


def _section(title: str) -> tuple[str, dict[str, str]]:
    return next(section for start, section in SECTIONS.items() if title.startswith(start))


def _results(title: str, cells: dict[str, Any], notes: list[str], common: Published) -> Iterator[Published | LeftOut]:
    workload, names = _section(title)
    given = {names[header]: cell for header, cell in cells.items() if header in names and cell is not None}
    for header in sorted(TIMES.keys() & cells.keys()):
        text = plain("" if cells[header] is None else cells[header])
        if (unit := text.strip("()[]").replace("sec", "s").replace("μ", "u")) in SECONDS:  # in a row of its own
            if unit != "ms":
                raise ValueError("a time is not in milliseconds")
            continue
        if not given and not (can_read(number, text) and _has_numbers(list(cells.values()))):  # a note, or a total
            continue
        if not text or text.startswith("n/a") or text in ("nan", "inf", "-"):
            yield LeftOut("time", "that the sheet leaves empty or marks N/A")
            continue
        if missing := set(names.values()) - set(given):
            header = next(header for header, name in names.items() if name == min(missing))
            raise ValueError(f"it has a time, but nothing under the header {header!r}")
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
