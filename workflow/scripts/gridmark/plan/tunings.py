"""What `gridmark tune` has found, kept for each library on each system and driver."""

from pathlib import Path
from urllib.parse import quote

from pydantic import NonNegativeInt

from gridmark.adapter import Tuning
from gridmark.base.digests import digest
from gridmark.base.errors import InputError
from gridmark.base.folders import TUNINGS
from gridmark.base.json_files import read_json, write_json
from gridmark.config.study import Library
from gridmark.plan.devices import Device


def file_of(library: Library, device: Device) -> Path:
    driver = device.opencl.driver if device.opencl and library.facts.uses_opencl else None
    options = {name: value for name, value in library.options.items() if name not in ("path", "tuning")}
    setting = digest(Path(library.adapter).name, options, driver, device.threads)
    return TUNINGS / device.system / f"{quote(library.name, safe='')[:100]}-{setting[:8]}.json"


def saved(library: Library, device: Device) -> Tuning:
    if not (path := file_of(library, device)).exists():
        return {}
    try:
        return read_json(path, dict[str, dict[str, NonNegativeInt]])
    except ValueError as error:
        raise InputError(f"{path} is damaged; delete it, and run `gridmark tune` again") from error


def save(library: Library, device: Device, tuning: Tuning) -> None:
    write_json(file_of(library, device), tuning, Tuning, indent=2, durable=True)
