"""The Phoronix Test Suite's composite.xml."""

import json
import re
from collections.abc import Iterator
from xml.etree import ElementTree

from gridmark.formats.published import LeftOut, Machine, Published, Test, date_of, number

TOOL = "Phoronix Test Suite"
FACT_NAMES = {"Processor": "cpu", "OS": "os", "Graphics": "gpu"}


def read(content: bytes) -> Iterator[Published | LeftOut]:
    if (root := ElementTree.fromstring(content)).tag != "PhoronixTestSuite":
        raise ValueError(f"its root is <{root.tag}>, not <PhoronixTestSuite>")
    systems = {_text(element, "Identifier"): element for element in root.findall("System")}
    if len(systems) < len(root.findall("System")):
        raise ValueError("two of its systems have the same Identifier")
    machines = {name: _machine(element) for name, element in systems.items()}
    for result in root.findall("Result"):
        title, direction = _text(result, "Title"), _text(result, "Proportion").upper()
        if direction not in ("HIB", "LIB") or _text(result, "DisplayFormat").upper() not in ("BAR_GRAPH", ""):
            why = "with no single value that is better higher or lower, such as a sensor's readings"
            yield from (LeftOut("result", why) for _ in result.findall("Data/Entry"))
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
