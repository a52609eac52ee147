"""The shell command that measures a result again, in a clone that has none of the user's configuration."""

import json
import re
import shlex
from collections.abc import Callable, Iterator
from typing import Any

import pandas as pd

from gridmark.analysis.places import is_imported
from gridmark.base.privacy import HIDDEN
from gridmark.workloads import workload_named

# A command is `command` and then `case_command`. It is kept in two parts because many results share each. The other
# two name the user's files and secrets that each part needs.
COMMAND_PARTS = ["command", "needs", "case_command", "case_needs"]
# Parameters that gridmark derives from the content of a model's files.
DIGESTS = ("file", "data")
FILE = re.compile(r"[^\s:=]+\.(?:py|so(?:\.\d+)*|json|ya?ml|cl|cu|sh|npz|onnx|gguf)(?![\w.])")


def with_commands(rows: pd.DataFrame) -> pd.DataFrame:
    """Add `COMMAND_PARTS`. They are empty for published results, and for cases that were never measured."""
    own = rows[~is_imported(rows) & rows["provenance"].notna()]
    sources = own["provenance"].map({text: _sources(text) for text in own["provenance"].unique()})
    set_ups = _for_each(own[["library", "device", "threads", "provenance"]], _set_up, COMMAND_PARTS[:2])
    cases = _for_each(own[["parameters"]].assign(sources=sources), _case, COMMAND_PARTS[2:])
    return rows.join([set_ups, cases])


def _for_each(arguments: pd.DataFrame, function: Callable[..., tuple[str, str]], columns: list[str]) -> pd.DataFrame:
    """Call the function once for each distinct row of its arguments."""
    calls = list(arguments.itertuples(index=False, name=None))
    results = {call: function(*call) for call in set(calls)}
    return pd.DataFrame([results[call] for call in calls], arguments.index, columns, dtype="str")


def _set_up(library: str, device: str, threads: int, provenance: str) -> tuple[str, str]:
    facts = json.loads(provenance)
    definition = facts.get("definition") or {}
    hardware = device if re.fullmatch(r"gpu\d+", device) else "gpu0" if facts["hardware"].get("gpu") else "cpu"
    config = {
        **({"libraries": _yaml({library: definition})} if definition else {}),
        "library": library if re.fullmatch(r"[a-z][\w.-]*", library) else _yaml([library]),
        "device": hardware,
        "devices": f"{{{hardware}: {{threads: {threads}}}}}",
        "remeasure": "all",
    }
    defined = definition.get("variables", {})
    inherited = {name: value for name, value in facts["variables"].items() if name not in defined}
    variables = [f"{name}={_quoted_path(value)}" for name, value in inherited.items() if value != HIDDEN]
    words = ["./run", "gridmark", "measure", "--config", *(f"{key}={value}" for key, value in config.items())]
    return " ".join([*variables, shlex.join(words)]), ", ".join(dict.fromkeys(_needs(definition | inherited)))


def _sources(provenance: str) -> tuple[tuple[str, str], ...]:
    """Where the case's files lay. `source` is its workload's or model's, and `inputs_source` that of its `inputs`."""
    return tuple((name, path) for name, path in json.loads(provenance).items() if name.endswith("source"))


def _case(parameters: str, sources: tuple[tuple[str, str], ...]) -> tuple[str, str]:
    record, paths = json.loads(parameters), dict(sources)
    if "code" in record:  # a workload of the user's, which is known by its file's stem
        case = {name: value for name, value in record.items() if name not in ("code", "operands")}
        case["workload"] = paths.get("source", f"{record['workload'].removesuffix('.py')}.py")
    else:
        fields = workload_named(record["workload"]).parameters()
        keys = {field.name: field.metadata.get("key", field.name) for field in fields}
        case = {keys.get(name, name): value for name, value in record.items() if name not in DIGESTS and value != ""}
        case |= {name.removesuffix("_source"): path for name, path in paths.items() if name != "source"}
        case |= {"model": paths["source"]} if "source" in paths and "model" in case else {}
    return shlex.join(["--case", _yaml(case)]), ", ".join(_needs(case))


def _needs(settings: dict[str, Any]) -> Iterator[str]:
    for name, value in settings.items():
        if isinstance(value, dict):
            yield from _needs(value)
        elif value == HIDDEN:
            yield f"the secret {name}"
        elif name in ("path", "environment"):
            yield str(value)
        else:
            yield from FILE.findall(" ".join(map(str, value)) if isinstance(value, list) else str(value))


def _yaml(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def _quoted_path(value: str) -> str:
    """A stored path has ~ for the home folder, which the shell expands only outside quotes."""
    return f"~/{shlex.quote(value[2:])}" if value.startswith("~/") else shlex.quote(value)
