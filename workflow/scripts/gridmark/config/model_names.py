"""The names that a suite gives its models, for figures and tables."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import takewhile
from pathlib import PurePath

from gridmark.base.errors import unknown
from gridmark.base.spelling import plain
from gridmark.config.documents import Document
from gridmark.config.models import with_file
from gridmark.workloads import Case
from gridmark.workloads.model import Model


@dataclass(frozen=True)
class ModelName:
    model: str  # as a case has it
    file: str  # its digest; empty if it is no file, or is absent
    path: tuple[str, ...]  # the folders and name that the suite gives, which are the same on every machine
    name: str

    def is_of(self, case: Case) -> bool:
        """A suite's own case knows its path. Any other stored one has only its digest."""
        record, source = case.record, case.message.get("source")
        if plain(record.get("model")) != plain(self.model):
            return False
        return (
            PurePath(source).parts[-len(self.path) :] == self.path if source else self.file in ("", record.get("file"))
        )

    def label_of(self, case: Case) -> str:
        return case.label.replace(case.record["model"], self.name, 1)


def model_names(names: Mapping[str, str], document: Document, in_suite: Iterable[str]) -> tuple[ModelName, ...]:
    """A model is written as in its benchmark. If the suite has none, as for the whole store, any is valid."""
    valid = {PurePath(plain(model)): model for model in in_suite}
    found: list[ModelName] = []
    for given, name in names.items():
        route = ["display", "models", given]
        if valid and PurePath(plain(given)) not in valid:
            raise document.error(route, f"in the suite: {unknown('model', given, valid.values())}")
        if name in [other.name for other in found]:
            raise document.error(route, f"two models would be shown as {name!r}")
        try:
            record = with_file(Model(model=given), document.folder).record
        except ValueError as error:
            raise document.error(route, str(error)) from error
        path = tuple(takewhile(lambda part: part not in ("..", "~"), reversed(PurePath(given).parts)))[::-1]
        found.append(ModelName(record["model"], record["file"], path, name))
    # a/model.onnx must be tried before model.onnx, with which it ends.
    return tuple(sorted(found, key=lambda model: -len(model.path)))
