import shutil

from gridmark.plan.cards import runtime_cards
from gridmark.plan.devices import present
from gridmark.plan.opencl_devices import opencl_devices
from project import ROOT, SUMMARY, cubes


def test_one_command_gives_summary_figures_report_and_winners(project, blas):
    blas("faulty", "ONE_WRONG")
    project.define("absent", adapter="cblas", path="libabsent.so")
    project.suite(["numpy", "faulty", "absent"], cubes(24, 128), baseline="numpy")
    output = project.snakemake()

    folder = project.folder / "results/study"
    assert "Winners: gemm float32" in output and str(folder / "report.html") in output
    assert "above the tolerance" in output and "unavailable" in output
    starts = {"pdf": b"%PDF", "svg": b"<svg", "png": b"\x89PNG"}
    for kind in ["throughput", "speedup"]:
        for suffix, start in starts.items():
            assert (folder / f"figures/gemm-float32-{kind}.{suffix}").read_bytes().startswith(start)
    rows = project.summary()
    assert len((folder / "summary.csv").read_text().splitlines()) == len(rows) + 1 == 7
    assert (rows["median_s"].notna() == (rows["status"] == "ok")).all()
    assert "Nothing to be done" in project.snakemake()

    # On another machine, with the store alone and none of the libraries.
    page = (folder / "report.html").read_bytes()
    shutil.rmtree(folder)
    project.define("faulty", adapter="gone.py")
    project.snakemake("figures", "--forceall", "--config", "device=gpu7")
    assert (folder / "report.html").read_bytes() == page
    assert len(project.stored()) == 6


def test_figures_never_measures(project):
    project.suite(["numpy"], cubes(8))
    assert "holds no result" in project.snakemake("figures", status=2)
    assert project.stored().empty


def test_a_run_that_could_measure_nothing_fails_each_time(project):
    project.define("absent", adapter="cblas", path="libabsent.so")
    project.suite(["absent"], cubes(8))
    for _ in range(2):
        assert "no case of study could be measured" in project.snakemake(SUMMARY, status=1)
    assert project.summary()["status"].tolist() == ["unavailable"]


def test_a_missing_gpu_stops_the_run_and_lists_what_exists(project):
    absent = f"gpu{len(present(opencl_devices(afresh=True), runtime_cards())) - 1}"
    project.suite(["numpy", "opencl"], cubes(8))
    output = project.snakemake("--config", f"device={absent}", status=2)
    assert f"there is no {absent} on this machine. It has: cpu (" in output
    assert not (project.folder / "results").exists()


def test_bad_input_is_one_message_before_any_job(project):
    project.suite(["numpy"], cubes(8))
    project.write("extra.yaml", "timeout: 5\nlibary: numpy\n")
    output = project.snakemake("--configfile", "extra.yaml", status=2)
    assert "extra.yaml, line 2, libary: unknown key 'libary'; the nearest is 'library'" in output
    assert output.count("error") == 1 and "Traceback" not in output and "Job stats" not in output


def test_suites_share_their_cases_and_odd_names_stay_text(project):
    name = "=$(touch x) <b>'"
    project.define(name, adapter="numpy")
    project.suite([name], cubes(8, 16))
    shutil.copy("study.yaml", "it's $HOME.yaml")
    project.snakemake("--config", "suite=study.yaml,it's $HOME.yaml", "--", SUMMARY, "results/it's $HOME/report.html")
    assert len(project.stored()) == 2 and not (project.folder / "x").exists()
    folder = project.folder / "results/it's $HOME"
    assert f",'{name}," in (folder / "summary.csv").read_text()
    assert "x) <b>" not in (folder / "report.html").read_text()


def test_another_working_directory(project):
    project.preloaded_server = None
    suite = project.write("elsewhere/s.yaml", "benchmarks: [{workload: gemm, libraries: mine, shapes: t.csv}]")
    project.write("elsewhere/t.csv", "m,n,k\n4,5,6\n")
    project.write("elsewhere/c.yaml", "suite: s.yaml\nbudget: 0.01\nlibraries: {mine: {adapter: numpy}}")
    table = "results/s/summary.csv"
    project.gridmark("run", "-c1", "--directory", "work", "--configfile", suite.with_name("c.yaml"), "--", table)
    assert (project.folder / "work" / table).exists()


def test_measuring_without_snakemake(project):
    project.suite(["numpy", "openblas"], cubes(8))
    assert "Winners" in project.gridmark("measure", "--config", "library=numpy", "timeout=30")
    assert project.newly_measured_here() == [("openblas", "m=8 n=8 k=8")]


def test_devices_lists_each_library_and_why_it_is_unusable(project):
    project.adapter("needy", "import no_such_package")
    lines = {line.split()[0]: line for line in project.gridmark("devices").splitlines() if line.strip()}
    assert "GiB" in lines["cpu"] and "usable" in lines["numpy"]
    assert "unavailable" in lines["needy"] and "no_such_package" in lines["needy"]


def test_every_shipped_suite_can_be_planned(project):
    suites = [path.stem for path in (ROOT / "config/suites").iterdir() if path.stem != "stored"]
    output = project.gridmark("plan", "--config", f"suite={','.join(suites)}")
    assert all(f"suite {suite}: " in output for suite in suites) and not (project.folder / "results").exists()
