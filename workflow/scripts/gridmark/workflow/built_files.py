"""The files of a study that the user's own rules build, such as a kernel's shared library. Planning waits for them."""

import json
import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from gridmark.config.study import Library, Study
from gridmark.workflow.internals import Outputs

# Text that could be a file's path: it has a folder or a suffix.
PATH = re.compile(r"[^\n{}]*[./][^\n{}]*[^\n{}./]")
QUOTED = re.compile(r"""["']([^"'\s]+)["']""")
# The fields in which a case may name a file.
CASE_FILES = ["source", "inputs_source", "parent_source"]


def built_files(studies: Sequence[Study], outputs: Outputs) -> list[str]:
    """Each is spelt as in its rule, by which Snakemake knows it."""
    named = {text for study in studies for text in _named_by(study) if PATH.fullmatch(text)}
    spellings = {spelling for text in named for spelling in (text, os.path.relpath(text), str(Path(text).absolute()))}
    # An adapter may put a path together from parts, so that only the file's own name stands in its source.
    by_name = {output for output in outputs.plain if Path(output).name in named}
    return sorted(by_name | set(filter(outputs.has, spellings)))


def _named_by(study: Study) -> Iterator[str]:
    yield from {str(getattr(case, name, "")) for case in study.cases for name in CASE_FILES}
    placeholders = [json.loads(text) for text in {getattr(case, "placeholders", "{}") for case in study.cases}]
    for library in study.libraries.values():
        texts = [library.adapter, *_texts_in([library.options, library.variables])]
        yield from texts
        yield from _arguments(library, placeholders)
        for source in (Path(text) for text in texts if text.endswith(".py")):
            with suppress(OSError):  # a rule may have yet to write it
                for text in QUOTED.findall(source.read_text(encoding="utf-8", errors="replace")):
                    yield from [text, Path(text).name, f"{source.parent}/{text}"]


def _arguments(library: Library, placeholders: list[dict[str, str]]) -> Iterator[str]:
    for given in placeholders if library.facts.is_program else []:
        values = defaultdict(str, library.options["placeholders"] | given)
        for argument in library.options["arguments"]:
            yield from [filled := argument.format_map(values), filled.partition("=")[2]]


def _texts_in(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts_in(item)
