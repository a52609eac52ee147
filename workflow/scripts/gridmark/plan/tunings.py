"""What `gridmark tune` has found, kept for each library on each system and driver."""

import json
from pathlib import Path
from urllib.parse import quote

from pydantic import NonNegativeInt, TypeAdapter, ValidationError

from gridmark.adapter import Tuning
from gridmark.base.digests import digest
from gridmark.base.errors import InputError
from gridmark.base.files import write_whole
from gridmark.base.folders import TUNINGS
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
        return TypeAdapter(dict[str, dict[str, NonNegativeInt]]).validate_json(path.read_bytes())
    except ValidationError as error:
        raise InputError(f"{path} is damaged; delete it, and run `gridmark tune` again") from error


def save(library: Library, device: Device, tuning: Tuning) -> None:
    write_whole(file_of(library, device), f"{json.dumps(tuning, indent=2, sort_keys=True)}\n".encode())
