"""`gridmark selftest`"""

from pathlib import Path
from tempfile import TemporaryDirectory
from time import monotonic
from typing import Annotated

import typer

from gridmark.base.errors import say
from gridmark.cli.options import Files, MoreValues, Values, read_configuration

# Seconds. It pays for the fewest rounds.
BUDGET_S = 0.05


def selftest(
    config: Values = None,
    more: MoreValues = None,
    files: Files = None,
    output: Annotated[Path, typer.Option(dir_okay=False, help="The file to write.")] = Path("gridmark-selftest.json"),
) -> None:
    """Prove a device: run every usable library and workload, false kernels, a timer check and the ceilings.

    Writes one file to attach to a bug report. Exits with 0 if all is well, 1 if not, and 2 for bad usage.
    """
    from gridmark.base.files import write_whole
    from gridmark.base.numbers import counted, duration
    from gridmark.config import Configuration
    from gridmark.selftest import Selftest, report
    from gridmark.selftest.findings import Finding

    def configure(suite: str | None = None) -> Configuration:
        return read_configuration(config, more, files, Path(), suite, budget=BUDGET_S)

    start, output = monotonic(), output.absolute()
    findings: list[Finding] = []
    with TemporaryDirectory() as scratch:
        test = Selftest(configure, Path(scratch))
        output.touch()  # so that a folder which cannot be written is found now
        say(f"testing {test.device.name} ({test.device.product}); it takes a few minutes")
        faults = ["the selftest did not finish"]
        try:
            for finding in test.run():
                findings.append(finding)
            faults = []
        finally:
            faults += report.problems(test, findings)
            write_whole(output, report.as_json(test, findings, faults, monotonic() - start).encode())
    report.print_findings(test, findings)
    print("", *faults, sep="\n")
    passed = counted(sum(finding.outcome == "passed" for finding in findings), "check")
    outcome = counted(len(faults), "problem") if faults else "no problem"
    say(f"{passed} passed, {outcome}; took {duration(monotonic() - start)}; the details are in {output.name}")
    raise typer.Exit(1 if faults else 0)
