"""What the names in a configuration stand for: suites, devices and libraries."""

import re
from pathlib import Path

from pydantic import ValidationError

from gridmark.base.errors import unknown
from gridmark.base.folders import STORE, TUNINGS
from gridmark.base.spelling import plain, respelled
from gridmark.config.clblast_tuning import read_clblast_tuning
from gridmark.config.documents import Route, first_problem, shown
from gridmark.config.programs import ProgramSection
from gridmark.config.recipes import environment_named
from gridmark.config.settings import Configuration, DeviceSection, LibrarySection
from gridmark.config.study import DeviceRequest, Library
from gridmark.drivers.shared_libraries import version_in_name
from gridmark.home import HOME
from gridmark.libraries import ADAPTERS, LIBRARIES

HARDWARE = re.compile(r"cpu|gpu(0|[1-9]\d*)")
HARDWARE_ALIASES = {"0": "gpu0", "cuda": "gpu0", "cuda:0": "gpu0", "gpu": "gpu0", "1": "gpu1"}
OPTION_ALIASES = {"python": "environment", "interpreter": "environment", "env": "environment"}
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
                beside = [each.name for each in sorted(path.parent.glob("*")) if each.suffix in SUITE_SUFFIXES]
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
    for name in (respelled(each, {*builtin, "all", *defined}) for each in config.settings.device):
        if name in defined:
            requests.append(_defined(name, defined[name], config.place(["devices", name])))
        elif name == "all" or HARDWARE.fullmatch(name):
            requests.append(_defined(name, DeviceSection.model_validate({"hardware": name}), config.place(["device"])))
        else:
            raise config.error(["device"], unknown("device", name, [*builtin, "all", *defined], HARDWARE_ALIASES))
    return tuple(requests)


def _defined(name: str, section: DeviceSection, place: str) -> DeviceRequest:
    """A device that asks for GPUs is the first of them. One that is gpu1 needs two, to have a second."""
    usual = "gpu0" if section.gpus or section.gpu_model else "cpu"
    given = section.hardware if "hardware" in section.model_fields_set else usual
    hardware = name if HARDWARE.fullmatch(name) else given
    gpus = section.gpus or (int(hardware[3:]) + 1 if hardware.startswith("gpu") else None)
    return DeviceRequest(
        name, hardware, section.threads, place, section.partition, gpus, section.gpu_model, section.constraint
    )


def library_names(config: Configuration) -> list[str]:
    """The built-in libraries and the user's, whose definitions this checks."""
    for name, section in config.settings.libraries.items():
        _check_name(config, ["libraries", name])
        if section.adapter.endswith(".py"):
            continue
        if section.adapter not in ADAPTERS:
            aliases = {library: each["adapter"] for library, each in LIBRARIES.items()}
            problem = unknown("adapter", section.adapter, ADAPTERS, aliases)
            raise config.error(["libraries", name, "adapter"], f"{problem}; your own is a path that ends in .py")
        if ADAPTERS[section.adapter].is_program:
            _program(config, name)
            continue
        valid, options = ADAPTERS[section.adapter].options, _options(section)
        for option, value in options.items():
            if option not in valid:
                raise config.error(
                    ["libraries", name, option], unknown("option", option, [*valid, "environment"], OPTION_ALIASES)
                )
            if valid[option] and plain(value) not in map(plain, valid[option]):
                raise config.error(["libraries", name, option], unknown(option, value, map(str, valid[option])))
        if section.adapter == "cblas" and len(options) != 1:
            raise config.error(["libraries", name], "the cblas adapter needs either a `path` or a `vendor`")
    return list(LIBRARIES | config.settings.libraries)


def selected_libraries(config: Configuration) -> list[str] | None:
    known = library_names(config)
    selected = list(dict.fromkeys(respelled(name, known) for name in config.settings.library or []))
    for name in selected:
        if name not in known:
            raise config.error(["library"], unknown("library", name, known))
    return selected or None


def library_named(config: Configuration, name: str) -> Library:
    section = config.settings.libraries.get(name) or LibrarySection.model_validate(LIBRARIES[name])
    adapter, options = section.adapter, _options(section)
    if adapter not in ADAPTERS:
        route = ["libraries", name, "adapter"]
        if not (path := config.path(route, adapter)).is_file():
            problem = unknown("adapter", path.name, sorted(each.name for each in path.parent.glob("*.py")))
            raise config.error(route, f"there is no {shown(path)}: {problem}")
        adapter = str(path)
    elif ADAPTERS[adapter].is_program:
        options = _program(config, name)
    else:  # --config gives `true` as text
        valid = ADAPTERS[adapter].options
        options |= {key: each for key in options for each in valid.get(key, ()) if plain(each) == plain(options[key])}
    if section.path:
        options["path"] = str(config.path(["libraries", name, "path"], section.path))
    if adapter == "clblast" and "tuning" in options:
        route = ["libraries", name, "tuning"]
        if not (path := config.path(route, str(options["tuning"]))).exists():
            raise config.error(route, f"expected a file or a folder of CLBlast's tuners; there is no {shown(path)}")
        options["tuning"] = read_clblast_tuning(path, version_in_name(str(options.get("path", ""))))
    if not section.environment:
        return Library(name, adapter, options)
    return Library(
        name, adapter, options, *environment_named(config, ["libraries", name, "environment"], section.environment)
    )


def _program(config: Configuration, name: str) -> dict[str, object]:
    try:
        return ProgramSection.model_validate(_options(config.settings.libraries[name])).model_dump(exclude_none=True)
    except ValidationError as error:
        within, problem = first_problem(error)
        raise config.error(["libraries", name, *within], problem) from error


def _options(section: LibrarySection) -> dict[str, object]:
    return section.model_dump(mode="json", exclude={"adapter", "environment"}, exclude_none=True)


def _check_name(config: Configuration, route: Route) -> None:
    name = str(route[-1])
    if not name or name != name.strip() or "," in name or not name.isprintable():
        raise config.error(route, "a name is printable, with no comma and no space at either end")
