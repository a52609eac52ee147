import shutil
from pathlib import Path

import pytest

from gridmark.report.page import write_page
from gridmark.results import load_samples, load_summary
from project import need_system_package
from reader import Reader, chromium


@pytest.fixture(scope="package")
def one_reader():
    """A new tab would cost each test a second."""
    need_system_package(shutil.which("chromium"), "chromium")
    with chromium() as browser:
        yield Reader(browser)


@pytest.fixture
def read(one_reader):
    """Gives a function that opens a report. The test fails if the page logs an error, or asks for anything."""
    one_reader.problems.clear()
    one_reader.page.set_viewport_size({"width": 1280, "height": 720})
    yield one_reader.open
    assert one_reader.problems == []


@pytest.fixture
def write():
    """Gives a function that writes the page of the working folder's whole store."""

    def write_report(results="results"):
        history = load_summary(results, history=True)
        write_page("study", history, load_samples(results), Path("figures"), Path("report.html"))
        return history

    return write_report
