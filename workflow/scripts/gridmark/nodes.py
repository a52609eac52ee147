"""What a cluster's nodes were last found to have, for planning where no job may be started to ask them."""

import pickle
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from gridmark.digests import digest
from gridmark.drafts import write_whole
from gridmark.machine.builds import Build
from gridmark.model_checks import check_models
from gridmark.study import DeviceRequest, Study
from gridmark.survey import Survey, survey_of

FOLDER = Path(".snakemake/gridmark/nodes")


def remember(study: Study, device: DeviceRequest, builds: Sequence[Build]) -> None:
    write_whole(_path(study, device), pickle.dumps(builds))


def last_survey(study: Study) -> Survey | None:
    with suppress(OSError, pickle.PickleError, AttributeError, ImportError):  # the last two after an upgrade
        builds = [build for each in study.devices for build in pickle.loads(_path(study, each).read_bytes())]
        return survey_of(study, builds, check_models(study))
    return None


def _path(study: Study, device: DeviceRequest) -> Path:
    return FOLDER / digest(study.suite, device.name, device.hardware, device.threads, repr(study.libraries))
