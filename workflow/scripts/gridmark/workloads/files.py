"""A workload that is a user's file. Its cases are data: only a worker ever runs the file."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, make_dataclass, replace
from functools import cache, cached_property
from typing import Any, ClassVar, Self

from gridmark.base.privacy import shareable
from gridmark.workloads.case import Unit
from gridmark.workloads.functions import FunctionCase, Runner
from gridmark.workloads.signatures import Signature

# The one parameter of a problem in KernelBench's format: its module-level values to replace, as JSON.
MODULE_VALUES = "module_values"
# One `name=value` of a case's id. The value is JSON.
SETTING = re.compile(r' (\w+)=("(?:\\.|[^"\\])*"|\S+)')


@dataclass(frozen=True, kw_only=True, eq=False)
class FileCase(FunctionCase):
    """A suite gives its parameters and `source`. Planning runs the file once, and fills in the other fields."""

    stem: ClassVar[str]

    source: str = field(default="", compare=False)  # the file's path
    code: str = field(default="", compare=False)  # a digest of the file, and of what it loads from its folder
    imports: str = field(default="", compare=False)  # a digest of the installed packages that it loads
    operands: str = field(default="", compare=False)  # its Signature, as JSON

    # Cases of one file may be of different classes: one made from a suite, and one from a stored record.
    def __eq__(self, other: object) -> bool:
        return isinstance(other, FileCase) and self._identity == other._identity

    def __hash__(self) -> int:
        return hash(self._identity)

    @cached_property
    def signature(self) -> Signature:
        return Signature.from_json(self.operands) if self.operands else Signature()

    @cached_property
    def runner(self) -> Runner:
        raise RuntimeError("a user's file runs only in a worker; see `run_by`")

    def run_by(self, runner: Runner) -> Self:
        """An equal case that can fill inputs and judge outputs."""
        case = replace(self)
        vars(case)["runner"] = runner
        return case

    @cached_property
    def id(self) -> str:
        """It has the file's defaults too, so that the case can be found in a store without the file."""
        common = {name: getattr(self, name) for name in FunctionCase.__dataclass_fields__ if name in vars(self)}
        settings = {name: value for name, value in common.items() if value != getattr(FunctionCase, name)}
        settings |= self.arguments | self._hidden | ({"code": self.code} if self.code else {})
        return " ".join([self.workload, *(f"{name}={json.dumps(value)}" for name, value in settings.items())])

    @property
    def record(self) -> dict[str, Any]:
        return super().record | self._hidden | {"code": self.code, "operands": self.operands}

    @property
    def origin(self) -> str:
        return f"{self.imports} {self.arguments}" if self._hidden else self.imports

    @cached_property
    def _hidden(self) -> dict[str, Any]:
        """The parameters that hold a secret or a home folder, as they are stored."""
        texts = {name: value for name, value in self.arguments.items() if isinstance(value, str)}
        return {name: value for name, value in shareable(texts).items() if value != texts[name]}

    @property
    def _identity(self) -> tuple[str, ...]:
        return self.id, self.code or self.source, *(self.arguments[name] for name in self._hidden)


@cache
def file_workload(name: str, parameters: tuple[str, ...] = (), unit: Unit = "GFLOP/s") -> type[FileCase]:
    """The class of a file's cases. `name` is its stem, with `.py` if a built-in workload has that name."""
    return file_workload_with(name, dict.fromkeys(parameters, field), unit)


def file_workload_with(
    name: str, parameters: Mapping[str, Any], unit: Unit = "GFLOP/s", source: str = ""
) -> type[FileCase]:
    """`parameters` has the default of each, or `dataclasses.field` if it has none."""
    declared = [(key, object, field() if value is field else field(default=value)) for key, value in parameters.items()]
    declared.append(("source", str, field(default=source, compare=False)))
    namespace = {"workload": name, "stem": name.removesuffix(".py"), "unit": unit}
    made = make_dataclass(name, declared, bases=(FileCase,), namespace=namespace, frozen=True, kw_only=True, eq=False)
    made.__module__ = __name__
    return made


def file_case(name: str, values: Mapping[str, Any]) -> FileCase:
    general = {item.name for item in fields(FileCase)}
    return file_workload(name, tuple(key for key in values if key not in general))(**values)


def file_case_with_id(case_id: str) -> FileCase | None:
    """The case, without its operands. None if this is not the id of a file's case."""
    if not re.search(r' code="\w+"$', case_id):
        return None
    settings = {name: json.loads(value) for name, value in SETTING.findall(case_id)}
    return file_case(SETTING.sub("", case_id), settings)
