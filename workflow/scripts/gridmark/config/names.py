"""What the names in a configuration stand for: suites, devices and libraries."""

import os
import pkgutil
import re
from functools import lru_cache
from pathlib import Path
from typing import Any

from gridmark.base.errors import unknown
from gridmark.base.folders import STORE, TUNINGS
from gridmark.base.spelling import plain, respelled
from gridmark.base.variants import libraries_meant
from gridmark.config.documents import Route, shown
from gridmark.config.options import OPTION_ALIASES
from gridmark.config.programs import program_options
from gridmark.config.recipes import environment_named
from gridmark.config.settings import Configuration, DeviceSection, LibrarySection, options_of
from gridmark.config.study import DeviceRequest, Library
from gridmark.config.sweeps import MOST_VARIANTS, variants
from gridmark.home import HOME
from gridmark.libraries import ARRAYS, FUNCTION_ADAPTER, USER_ADAPTER, Facts, adapter_facts, built_in_libraries

HARDWARE = re.compile(r"cpu|gpu(0|[1-9]\d*)")
HARDWARE_ALIASES = {"0": "gpu0", "cuda": "gpu0", "cuda:0": "gpu0", "gpu": "gpu0", "1": "gpu1"}
MOST_LIBRARIES = 5 * MOST_VARIANTS
SUITE_SUFFIXES = (".yaml", ".yml", ".json")


def suite_files(config: Configuration) -> list[Path]:
    """A suite in the working folder's config/suites hides a built-in one of the same name."""
    paths = (path for folder in [HOME, Path.cwd()] for path in sorted((folder / "config/suites").glob("*")))
    named = {path.stem: path for path in paths if path.suffix in SUITE_SUFFIXES}
    chosen: dict[str, Path] = {}
    for name in config.settings.suite:
        path = named.get(respelled(name, named)) or config.path(["suite"], name)
        if not path.is_file():
            if path.suffix in SUITE_SUFFIXES:
                beside = [file.name for file in sorted(path.parent.glob("*")) if file.suffix in SUITE_SUFFIXES]
                problem = f"there is no {shown(path)}: {unknown('suite', path.name, [*beside, *named])}"
                raise config.error(["suite"], problem)
            raise config.error(["suite"], unknown("suite", name, named))
        # The name becomes a folder under results/, and Snakemake reads braces in a path as wildcards.
        if (
            path.stem.casefold() in (STORE.name, TUNINGS.name)
            or path.stem.startswith(".")
            or re.search(r"[{}]", path.stem)
        ):
            raise config.error(["suite"], f"a suite cannot be named {path.stem!r}; rename {shown(path)}")
        if chosen.setdefault(path.stem, path) != path:
            raise config.error(["suite"], f"two suites are named {path.stem!r}; rename one")
    return list(chosen.values())


def device_requests(config: Configuration) -> tuple[DeviceRequest, ...]:
    defined, builtin = config.settings.devices, ["cpu", "gpu0", "gpu1"]
    for name, section in defined.items():
        _check_name(config, ["devices", name])
        if not HARDWARE.fullmatch(section.hardware):
            problem = unknown("hardware", section.hardware, builtin, HARDWARE_ALIASES)
            raise config.error(["devices", name, "hardware"], problem)
        hardware = section.hardware if "hardware" in section.model_fields_set else name
        if name == "all" or (HARDWARE.fullmatch(name) and hardware != name):
            raise config.error(["devices", name], f"{name!r} already means other hardware; choose another name")

    requests = []
    for name in (respelled(given, {*builtin, "all", *defined}) for given in config.settings.device):
        if name in defined:
            requests.append(_defined(name, defined[name], config.place(["devices", name])))
        elif name == "all" or HARDWARE.fullmatch(name):
            requests.append(_defined(name, DeviceSection.model_validate({"hardware": name}), config.place(["device"])))
        else:
            raise config.error(["device"], unknown("device", name, [*builtin, "all", *defined], HARDWARE_ALIASES))
    return tuple(requests)


def _defined(name: str, section: DeviceSection, place: str) -> DeviceRequest:
    """The hardware defaults to gpu0 if the device asks a cluster for GPUs. For gpu1, the job must ask for two."""
    usual = "gpu0" if section.gpus or section.gpu_model else "cpu"
    given = section.hardware if "hardware" in section.model_fields_set else usual
    hardware = name if HARDWARE.fullmatch(name) else given
    gpus = section.gpus or (int(hardware[3:]) + 1 if hardware.startswith("gpu") else None)
    return DeviceRequest(
        name, hardware, section.threads, place, section.partition, gpus, section.gpu_model, section.constraint
    )


def library_names(config: Configuration) -> list[str]:
    """The names of the built-in libraries and the user's, with each swept library replaced by its variants.

    Raises if one of the user's definitions is invalid.
    """
    return list(_definitions(config))


def user_libraries(config: Configuration) -> list[str]:
    """The names of the libraries that the configuration defines."""
    return [name for name, (family, _) in _definitions(config).items() if family in config.settings.libraries]


def selected_libraries(config: Configuration) -> list[str] | None:
    known = library_names(config)
    try:
        selected = [name for given in config.settings.library or [] for name in libraries_meant(given, known)]
    except ValueError as error:
        raise config.error(["library"], str(error)) from error
    return list(dict.fromkeys(selected)) or None


def libraries_named(config: Configuration, name: str) -> list[Library]:
    """The library of this name or, if it is swept, its variants."""
    return [library_named(config, variant) for variant in libraries_meant(name, library_names(config))]


def library_named(config: Configuration, name: str) -> Library:
    """A library's definition, with its paths made absolute and the files that its options name read."""
    family, section = _definitions(config)[name]
    route, adapter, options = ["libraries", family], str(section.adapter), options_of(section)
    facts = adapter_facts().get(adapter)
    if section.function is not None:
        adapter, facts = FUNCTION_ADAPTER, USER_ADAPTER
        options |= _function_options(config, route, section)
    elif facts is None:
        adapter, facts = str(_python_file(config, [*route, "adapter"], adapter, "adapter")), USER_ADAPTER
    elif facts.is_program:
        options = program_options(config, family, section)
    if section.path:
        options["path"] = str(config.path([*route, "path"], str(section.path)))
    for option, reader in facts.option_readers.items():
        if option in options:
            path = config.path([*route, option], str(options[option]))
            try:
                options[option] = pkgutil.resolve_name(reader)(path, options)
            except ValueError as error:
                raise config.error([*route, option], str(error)) from error
    # A program's variables are among its options: they are for the program, not for the worker that starts it.
    variables = {} if facts.is_program else {variable: str(value) for variable, value in section.variables.items()}
    python, recipe = None, None
    if section.environment:
        python, recipe = environment_named(config, [*route, "environment"], str(section.environment))
    definition = _portable(config, family, section, facts) if family in config.settings.libraries else {}
    return Library(name, adapter, options, python, recipe, variables, definition)


def _portable(config: Configuration, family: str, section: LibrarySection, facts: Facts) -> dict[str, Any]:
    """One variant's definition, written so that it gives the same library in --config, from the working folder."""
    definition = section.model_dump(mode="json", exclude_none=True, exclude_defaults=True)
    for key in definition.keys() & {"adapter", "function", "path", "environment", *facts.option_readers}:
        file, *function = definition[key].rsplit(":", 1) if key == "function" else [definition[key]]
        is_file = key != "adapter" or not adapter_facts().get(file)
        if is_file and (path := config.path(["libraries", family, key], file)).exists():
            definition[key] = ":".join([os.path.relpath(path), *function])
    # A list that is one value must be nested, or it would be swept.
    return {
        key: [value] if isinstance(value, list) and key not in facts.list_options else value
        for key, value in definition.items()
    }


@lru_cache(maxsize=1)
def _definitions(config: Configuration) -> dict[str, tuple[str, LibrarySection]]:
    """For each library, the name under which it was defined, and its definition with no list left to sweep."""
    definitions = {}
    for family in built_in_libraries() | config.settings.libraries:
        if family not in config.settings.libraries:
            definitions[family] = family, LibrarySection.model_validate(built_in_libraries()[family])
            continue
        _check_name(config, ["libraries", family])
        for name, section in variants(config, family).items():
            if name in definitions:
                raise config.error(["libraries", family], f"two libraries would be named {name!r}; rename one")
            if section.adapter is not None and not section.adapter.endswith(".py"):
                _check_options(config, family, section)
            definitions[name] = family, section
        if len(definitions) > MOST_LIBRARIES:
            raise config.error(["libraries", family], f"there are more libraries than the limit of {MOST_LIBRARIES:,}")
    return definitions


def _check_options(config: Configuration, name: str, section: LibrarySection) -> None:
    """Check a definition against the facts of its built-in adapter."""
    route, facts = ["libraries", name], adapter_facts().get(str(section.adapter))
    if facts is None:
        aliases = {library: str(definition["adapter"]) for library, definition in built_in_libraries().items()}
        problem = unknown("adapter", section.adapter, adapter_facts(), aliases)
        raise config.error([*route, "adapter"], f"{problem}; your own is a path that ends in .py")
    if facts.is_program:
        program_options(config, name, section)
        return
    options = options_of(section)
    for option, value in options.items():
        if option not in facts.options:
            problem = unknown("option", option, [*facts.options, "environment", "variables"], OPTION_ALIASES)
            raise config.error([*route, option], problem)
        if (choices := facts.options[option]) and plain(value) not in map(plain, choices):
            raise config.error([*route, option], unknown(option, value, map(str, choices)))
    if facts.exactly_one_of and len(options.keys() & facts.exactly_one_of) != 1:
        alternatives = " or ".join(f"a `{option}`" for option in facts.exactly_one_of)
        raise config.error(route, f"the {section.adapter} adapter needs either {alternatives}")


def _function_options(config: Configuration, route: Route, section: LibrarySection) -> dict[str, object]:
    """The file and the name in `function: mine.py:kernel`, and the kind of arrays if one is given."""
    file, _, function = str(section.function).rpartition(":")
    if not file.endswith(".py") or not function.isidentifier():
        problem = f"expected a Python file and a function in it, as in mine.py:kernel, not {section.function!r}"
        raise config.error([*route, "function"], problem)
    options: dict[str, object] = {"path": str(_python_file(config, [*route, "function"], file, "file"))}
    if (arrays := options_of(section).get("arrays")) is not None:
        if plain(arrays) not in ARRAYS:
            raise config.error([*route, "arrays"], unknown("value", arrays, ARRAYS))
        options["arrays"] = plain(arrays)
    return options | {"function": function}


def _python_file(config: Configuration, route: Route, name: str, kind: str) -> Path:
    path = config.path(route, name)
    if not path.is_file():
        problem = unknown(kind, path.name, sorted(file.name for file in path.parent.glob("*.py")))
        raise config.error(route, f"there is no {shown(path)}: {problem}")
    return path


def _check_name(config: Configuration, route: Route) -> None:
    name = str(route[-1])
    if not name or name != name.strip() or "," in name or not name.isprintable():
        raise config.error(route, "a name is printable, with no comma and no space at either end")
