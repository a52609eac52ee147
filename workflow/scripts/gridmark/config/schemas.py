"""JSON schemas of the configuration and of a suite, for editors. Run this module to rewrite config/schemas/."""

import json
from typing import Any, get_args

from gridmark.config.figure_kinds import CAPTIONS, TABLE_KINDS
from gridmark.config.parameters import key_of, readers
from gridmark.config.settings import Settings
from gridmark.config.suites import BenchmarkSection, SuiteSection
from gridmark.home import HOME
from gridmark.workloads import WORKLOADS, Case

Schema = dict[str, Any]

DIALECT = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
NAMES = {"type": ["string", "array"], "items": {"type": "string"}}
SETTING = {"type": "string", "pattern": "^\\$"}
USERS_FILE = {"type": "string", "pattern": "\\.py$"}
PLAIN: dict[object, Schema] = {
    int: {"type": ["integer", "object"], "minimum": 0},  # an object is a sweep
    float: {"type": "number"},
    bool: {"enum": [True, False, 0, 1]},
    str: {"type": ["string", "object"]},
}


def schemas() -> dict[str, str]:
    """The text of each schema, by its file name."""
    return {
        f"{name}.json": f"{json.dumps(DIALECT | make())}\n" for name, make in [("config", _config), ("suite", _suite)]
    }


def _config() -> Schema:
    schema = Settings.model_json_schema()
    schema["properties"] |= dict.fromkeys(["suite", "device", "library", "workload"], NAMES)
    schema["properties"]["precision"] = {"type": ["number", "string"], "pattern": "%$"}
    schema["$defs"]["DeviceSection"]["additionalProperties"] = False
    return schema


def _suite() -> Schema:
    schema, benchmark = SuiteSection.model_json_schema(), BenchmarkSection.model_json_schema()
    benchmark["properties"] |= {"workload": {"anyOf": [{"enum": list(WORKLOADS)}, USERS_FILE]}, "libraries": NAMES}
    benchmark["allOf"] = []
    for name, workload in WORKLOADS.items():
        schema["$defs"][name], same = _parameters(workload), {"$ref": f"#/$defs/{name}"}
        shape = same | {"unevaluatedProperties": False}
        shapes = {"anyOf": [{"type": "string"}, {"type": "array", "items": shape}, shape | {"type": "object"}]}
        benchmark["allOf"].append(
            {"if": {"properties": {"workload": {"const": name}}}, "then": same | {"properties": {"shapes": shapes}}}
        )
    any_parameters = {"if": {"properties": {"workload": USERS_FILE}}, "then": {"additionalProperties": True}}
    benchmark["allOf"].append(any_parameters)
    del benchmark["additionalProperties"]
    schema["properties"]["benchmarks"]["items"] = benchmark | {"unevaluatedProperties": False}
    schema["$defs"]["FigureSection"]["properties"]["kind"] = {"enum": list(CAPTIONS)}
    schema["$defs"]["TableSection"]["properties"]["kind"] = {"enum": TABLE_KINDS}
    return schema | {"additionalProperties": False}


def _parameters(workload: type[Case]) -> Schema:
    values = {
        key_of(parameter): PLAIN.get(parameter.type) or {"enum": get_args(parameter.type)}
        for parameter in workload.parameters()
    }
    properties = {}
    for name in readers(workload):
        ties = [other for other in readers(workload) if other != name and values[other] == values[name]]
        value = {"anyOf": [values[name], {"enum": ties}]} if ties else values[name]
        properties[name] = {"anyOf": [value, {"type": "array", "items": value}, SETTING]}
    return {"properties": properties}


if __name__ == "__main__":
    for file, text in schemas().items():
        (HOME / "config/schemas" / file).write_text(text, encoding="utf-8")
