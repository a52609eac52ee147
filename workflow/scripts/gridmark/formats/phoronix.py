"""The Phoronix Test Suite's composite.xml."""

import json
import re
from collections.abc import Iterator
from xml.etree import ElementTree

from gridmark.formats.published import Machine, Published, Test, date_of, number

TOOL = "Phoronix Test Suite"
FACT_NAMES = {"Processor": "cpu", "OS": "os", "Graphics": "gpu"}


def read(content: bytes) -> Iterator[Published]:
    if (root := ElementTree.fromstring(content)).tag != "PhoronixTestSuite":
        raise ValueError(f"its root is <{root.tag}>, not <PhoronixTestSuite>")
    systems = {_text(element, "Identifier"): element for element in root.findall("System")}
    machines = {name: _machine(element) for name, element in systems.items()}
    for result in root.findall("Result"):
        title, direction = _text(result, "Title"), _text(result, "Proportion")
        # Keep results where higher or lower is better. The rest are sensor readings and the like.
        if direction not in ("HIB", "LIB") or _text(result, "DisplayFormat") not in ("BAR_GRAPH", ""):
            continue
        name = ": ".join(filter(None, [title, _text(result, "Description")]))
        test = Test(name, f"{_text(result, 'Identifier')} {_text(result, 'Arguments')}")
        for entry in result.findall("Data/Entry"):
            if (system := _text(entry, "Identifier")) not in systems:
                raise ValueError(f"{name!r} has a result of {system!r}, which is none of its systems")
            value, notes = _text(entry, "Value"), json.loads(_text(entry, "JSON") or "{}") or {}
            yield Published(
                machine=machines[system],
                library="phoronix",
                version=_text(result, "AppVersion") or None,
                work=test,
                date=date_of(_text(systems[system], "TimeStamp")),
                unit=_text(result, "Scale"),
                better="higher" if direction == "HIB" else "lower",
                value=number(value) if value else None,
                runs=[number(run) for run in _text(entry, "RawString").split(":") if run and value],
                failure=("crashed", str(notes.get("error") or "the test gave no result")),
            )


def _machine(system: ElementTree.Element) -> Machine:
    """Parse "Name: value, Name: value". A value may contain commas, so it ends only where the next name begins."""
    text = f"{_text(system, 'Hardware')}, {_text(system, 'Software')}"
    pairs = re.findall(r"([A-Z][\w -]*): (.*?)(?=, [A-Z][\w -]*: |(?:, )?$)", text)
    facts = {FACT_NAMES.get(name, name): value for name, value in pairs}
    return Machine(_text(system, "Identifier"), facts, _text(system, "Hardware"))


def _text(element: ElementTree.Element, name: str) -> str:
    return (element.findtext(name) or "").strip()
