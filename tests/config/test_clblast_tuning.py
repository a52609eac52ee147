import json

import pytest

from gridmark.base.errors import InputError
from project import cubes, need

DIRECT = "KWID=2 MDIMAD=8 MDIMCD=8 NDIMBD=8 NDIMCD=8 PADA=1 PADB=1 PRECISION=32 VWMD=1 VWND=1 WGD={}"


def tuner_wrote(project, family, parameters, time="1.00", **others):
    output = {"kernel_family": family, "precision": "32", "device": "a CPU", "arg_m": "256", "results": []}
    output |= {"best_time": time, "best_parameters": parameters} | others
    project.define("tuned", adapter="clblast", tuning="tuner")
    project.suite(["tuned"], cubes(40))
    return project.write(f"tuner/clblast_{family}_32.json", json.dumps(output))


def test_the_quickest_variant_of_each_kernel_is_taken(project):
    tuner_wrote(project, "xgemm_direct_1", DIRECT.format(8), "2.00")
    tuner_wrote(project, "xgemm_direct_2", DIRECT.format(16), "3.00", arg_m="512")
    tuner_wrote(project, "xaxpy", "VW=1")
    tuning = project.studies()[0].libraries["tuned"].options["tuning"]
    assert list(tuning) == ["XgemmDirect float32"] and tuning["XgemmDirect float32"]["WGD"] == 16


def test_a_variant_that_an_old_clblast_gets_wrong_is_passed_over(project):
    tuner_wrote(project, "xgemm_2", "GEMMK=0 MWG=64 NWG=32", "2.00")
    tuner_wrote(project, "xgemm_12", "GEMMK=1 MWG=64 NWG=32", "1.00")
    for path, taken in [(None, 0), ("libclblast.so.1.6.2", 0), ("libclblast.so.1.6.3", 1)]:
        project.define("tuned", adapter="clblast", tuning="tuner", path=path)
        assert project.studies()[0].libraries["tuned"].options["tuning"]["Xgemm float32"]["GEMMK"] == taken


def test_clblast_really_takes_the_parameters(project):
    tuner_wrote(project, "gemm_routine", "XGEMM_MIN_INDIRECT_SIZE=4000 PRECISION=32")
    tuner_wrote(project, "xgemm_direct_1", DIRECT.format(16))
    right = project.measure()
    need(right["status"][0] != "unavailable", "CLBlast")
    assert right["status"][0] == "ok" and '"WGD": 16' in right["tuning"][0]
    tuner_wrote(project, "xgemm_direct_1", DIRECT.format(4))  # a tile smaller than the work-group
    assert project.measure()["status"][0] in ("wrong", "crashed")


def test_a_missing_tuning_is_refused_with_its_place(project):
    project.define("tuned", adapter="clblast", tuning="absent")
    project.suite(["tuned"], cubes(40))
    with pytest.raises(InputError, match=r"libraries\.tuned\.tuning: expected a file or a folder .* no absent$"):
        project.studies()


@pytest.mark.parametrize(
    ("family", "parameters", "others", "message"),
    [
        ("xaxpy", "VW=1", {}, "holds no usable GEMM result"),
        ("copy", "COPY_VW=x", {}, r"clblast_copy_32.json: this is not the output of a CLBlast tuner \(best_parameters"),
        ("copy", "COPY_VW=1", {"device": "a GPU"}, "several devices"),
    ],
)
def test_bad_output_is_refused(project, family, parameters, others, message):
    tuner_wrote(project, "xdot", "WGS=1")
    path = tuner_wrote(project, family, parameters, **others)
    with pytest.raises(InputError, match=message):
        project.studies()
    path.write_text("{")
    with pytest.raises(InputError, match="not the output of a CLBlast tuner"):
        project.studies()
