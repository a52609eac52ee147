"""Filling in a program's arguments for a case."""

import json
import os
from dataclasses import replace

from gridmark.base.digests import digest, file_digest
from gridmark.home import HOME
from gridmark.plan.builds import Build
from gridmark.workloads.commands import Command


def filled(case: Command, build: Build) -> Command:
    """The content of each file that an argument names, also after a `=`, becomes part of the key."""
    library, options = build.library, build.library.options
    if not library.facts.is_program:
        return case
    ours = {"threads": build.device.threads, "device": build.device.kind, "programs": HOME / "config/programs"}
    values = options["placeholders"] | json.loads(case.placeholders) | ours
    try:
        arguments = tuple(each.format_map(values) for each in options["arguments"])
    except KeyError as error:
        return replace(
            case, lack=f"it needs `libraries: {{{library.name}: {{placeholders: {{{error.args[0]}: ...}}}}}}`"
        )
    names = (name for each in arguments[1:] for name in (each, each.partition("=")[2]))
    return replace(case, arguments=arguments, files=digest(list(map(file_digest, filter(os.path.isfile, names)))))
