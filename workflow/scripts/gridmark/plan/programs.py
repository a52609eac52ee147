"""Planning a program's case: filling in its arguments."""

import json
import os
from dataclasses import replace

from gridmark.base.digests import digest, file_digest
from gridmark.base.errors import InputError
from gridmark.base.privacy import is_secret, secret_placeholders
from gridmark.base.variants import variant_of
from gridmark.home import HOME
from gridmark.plan.builds import Build
from gridmark.workloads import Case
from gridmark.workloads.commands import Command


def with_arguments(case: Case, build: Build) -> Case:
    """Fill in the placeholders of a program's arguments. Any other case comes back as it is.

    The content of each file that an argument names, also after a `=`, becomes part of the key.
    """
    library, options = build.library, build.library.options
    if not (isinstance(case, Command) and library.facts.is_program):
        return case
    for name, value in json.loads(case.placeholders).items():
        if (
            name in secret_placeholders(options["arguments"])
            and is_secret("secret", value)
            and not is_secret(name, value)
        ):
            problem = f"the placeholder {name!r} gives {library.name} a secret, which would be stored with the case"
            raise InputError(f"{problem}; call it {name}_secret, or set it in the library's `placeholders`")
    built_in = {"threads": build.device.threads, "device": build.device.kind, "programs": HOME / "config/programs"}
    values = options["placeholders"] | json.loads(case.placeholders) | built_in
    try:
        arguments = tuple(argument.format_map(values) for argument in options["arguments"])
    except KeyError as error:
        setting = f"libraries: {{{variant_of(library.name).family}: {{placeholders: {{{error.args[0]}: ...}}}}}}"
        return replace(case, lack=f"it needs `{setting}`")
    names = (name for argument in arguments[1:] for name in (argument, argument.partition("=")[2]))
    return replace(case, arguments=arguments, files=digest(list(map(file_digest, filter(os.path.isfile, names)))))
