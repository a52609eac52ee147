"""`gridmark plan`"""

from collections import Counter
from pathlib import Path

from gridmark.base.folders import STORE
from gridmark.base.numbers import duration
from gridmark.cli.options import Files, Folder, MoreValues, SuiteName, Values, read_configuration


def plan(
    suite: SuiteName = None,
    config: Values = None,
    more: MoreValues = None,
    files: Files = None,
    folder: Folder = Path(),
) -> None:
    """Count the new and the stored cases, and estimate the time."""
    from gridmark.config import load_studies

    studies = load_studies(read_configuration(config, more, files, folder, suite))

    from gridmark.plan import cluster_nodes, make_plans, new_cases
    from gridmark.plan.forecast import Forecast, outlook
    from gridmark.report.terminal import print_table
    from gridmark.store import Store

    if any(device.is_on_cluster for study in studies for device in study.devices):
        return print(*cluster_nodes.outlooks(studies, Store(STORE)), sep="\n")
    plans = make_plans(studies)
    for suite_plan, new in zip(plans, new_cases(plans), strict=True):
        forecast, rows = Forecast(suite_plan.store, suite_plan.study.effort), []
        for build, total in Counter(planned.build for planned in suite_plan.cases).items():
            missing = [planned for planned in new if planned.build is build]
            time = duration(seconds) if (seconds := forecast.with_start_up(missing)) else ""
            rows.append([build.device.name, build.library.name, build.state, len(missing), total - len(missing), time])
        print_table(outlook(suite_plan, new), ["device", "library", "state", "new>", "stored>", "time>"], rows)
        for build in dict.fromkeys(planned.build for planned in suite_plan.cases):
            if build.answer.reason:
                print(f"{build.library.name} on {build.device.name}, {build.state}: {build.answer.reason}")
