"""What a cluster's nodes were last found to have, for planning where no job may be started to ask them."""

import pickle
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from gridmark.base.digests import digest
from gridmark.base.files import write_whole
from gridmark.config.study import DeviceRequest, Study
from gridmark.plan.builds import Build
from gridmark.plan.model_checks import check_models
from gridmark.plan.survey import Survey, survey_of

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
