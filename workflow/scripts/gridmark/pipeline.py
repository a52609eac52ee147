"""What the Snakefile asks: which batches there are to measure, and which summaries are out of date.

The store decides both. It is no output of any rule, so Snakemake can never delete a measurement. Each run
writes a new request file, and whatever is out of date takes that file as an input that is newer than itself.
"""

import atexit
import shlex
import shutil
import sys
import uuid
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from snakemake.io import ancient

from gridmark import remeasuring
from gridmark.config import Configuration, load_studies
from gridmark.errors import InputError, stop
from gridmark.forecast import outlook
from gridmark.home import PACKAGE
from gridmark.machine.lock import locked
from gridmark.plan import SUMMARY_DIGEST_KEY, Plan, make_plans, new_in, require_results
from gridmark.processes import python_command
from gridmark.request import Request, marker, step_marker
from gridmark.study import STORE

RESULT_FILES = ["report.html", "figures", "tables", "summary.parquet", "summary.csv"]
RUNS = Path(".snakemake/gridmark")

_read = cache(Request.read)


class Pipeline:
    # Defines the command `job`. Snakemake's report shows each rule's command, which so holds no path of this machine.
    shell_prefix = f"""job() {{ exec {shlex.join(python_command(sys.executable, "gridmark.jobs"))} "$@"; }}; """
    shell_prefix = shell_prefix.replace("{", "{{").replace("}", "}}")
    summary_code = tuple(PACKAGE / each for each in ["summary.py", "samples.py", "intervals.py"])
    report_code = tuple(sorted(path for path in (PACKAGE / "report").rglob("*.*") if path.suffix != ".pyc"))

    def __init__(self, workflow: Any) -> None:
        self._workflow = workflow
        self._request = RUNS / uuid.uuid4().hex[:8] / "request.pickle"
        self._plans: dict[str, Plan] = {}
        self._batches: list[str] = []
        self._stale: set[str] = set()
        self._locks = ExitStack()

    def results(self, _wildcards: Any) -> list[str]:
        self._plan_once()
        return [str(plan.study.folder / name) for plan in self._plans.values() for name in RESULT_FILES]

    def batches(self, _wildcards: Any) -> list[str]:
        self._plan_once()
        return self._batches

    def models(self, _wildcards: Any) -> list[str]:
        self._plan_once()
        return [str(step_marker(self._request, each)) for each in _read(self._request).steps.values()]

    def steps_before(self, wildcards: Any) -> list[str]:
        """Those of a batch, or of another step. A cluster job asks this too, so it reads the request of its run."""
        path = RUNS / wildcards.run / self._request.name
        request = _read(path)
        step = wildcards.get("step")
        steps = request.steps[step].needs if step else request.batches[int(wildcards.batch)].steps
        return [str(step_marker(path, each)) for each in steps if each.folder.name in request.steps]

    def request(self, wildcards: Any) -> object:
        self._plan_once()
        if wildcards.suite not in self._plans:
            stop(f"to make results/{wildcards.suite}, add --config suite={wildcards.suite}")
        return str(self._request) if wildcards.suite in self._stale else ancient(self._request)

    def start(self) -> None:
        """Snakemake's own lock refuses a second run, and outlives a killed one. This one does neither."""
        for suite, plan in sorted(self._plans.items()):
            plan.study.folder.mkdir(parents=True, exist_ok=True)
            self._locks.enter_context(locked(plan.study.folder / ".lock", f"another run of the suite {suite}"))
            remeasuring.begin(plan.study, plan.superseded)

    def finish(self) -> None:
        import pandas as pd

        from gridmark.report.closing import print_outcome

        if set(self._workflow.dag_settings.targets) == {"models"}:
            return
        for plan in self._plans.values():
            plan.store.refresh()
            if plan.wanted:
                remeasuring.end(plan.study)
            if _is_summarised(plan):
                print_outcome(pd.read_parquet(plan.study.folder / "summary.parquet"))
                _point_to_report(plan)
        require_results(self._plans.values())

    def _plan_once(self) -> None:
        """Snakemake tells its targets only after reading the Snakefile. A cluster job never gets here."""
        if not self._plans:
            try:
                self._plan(self._workflow)
            except InputError as error:
                stop(error)

    def _plan(self, workflow: Any) -> None:
        asked = workflow.dag_settings
        measuring = "figures" not in asked.targets or "all" in asked.targets
        # Snakemake has merged these already. Taking them apart again lets an error name its file.
        files, values = map(Path, workflow.configfiles), dict(workflow.config_settings.config)
        if measuring and (asked.forceall or "measure" in asked.forcerun):
            values["remeasure"] = "all"
        plans = make_plans(load_studies(Configuration(list(files), values), measuring))
        request = Request.of(plans)
        for plan, new in zip(plans, new_in(plans), strict=True):
            suite = plan.study.suite
            self._plans[suite] = plan
            if measuring and not plan.study.whole_store:
                _say(outlook(plan, new))
            elif not plan.summary_entries:
                raise InputError(f"{STORE} holds no result of the suite {suite}; measure it, or copy a store there")
            if request.batches or plan.measured_nothing() or not _is_summarised(plan):
                self._stale.add(suite)
            else:
                _point_to_report(plan)

        self._request.parent.mkdir(parents=True)
        atexit.register(shutil.rmtree, self._request.parent.absolute(), ignore_errors=True)
        request.write(self._request)
        self._batches = [str(marker(self._request, number)) for number in range(len(request.batches))]


def _is_summarised(plan: Plan) -> bool:
    try:
        metadata = pq.read_metadata(plan.study.folder / "summary.parquet").metadata or {}
    except (OSError, pa.ArrowException):
        return False
    return bool(metadata.get(SUMMARY_DIGEST_KEY) == plan.summary_digest().encode())


def _point_to_report(plan: Plan) -> None:
    if (report := plan.study.folder / "report.html").exists():
        _say(f"the report is {report.absolute()}")


def _say(text: str) -> None:
    sys.stdout.flush()
    print(f"gridmark: {text}", file=sys.stderr)
