"""Model fitting, NumPy's routines and denoising, on the real libraries."""

import numpy as np
import pytest
import yaml

from gridmark.workloads import WORKLOADS
from gridmark.workloads.routines import ROUTINES
from project import need

FITS = {"svm": {"boundary": ["rbf", "linear"]}, "qda": {}, "ridge": {}, "ica": {"features": 2}}


def test_each_library_is_right(project):
    shared = {"libraries": ["scikit-learn", "mlpack"], "samples": 400, "features": 6}
    benchmarks = [shared | {"workload": name} | parameters for name, parameters in FITS.items()]
    benchmarks += [{"workload": "denoise", "libraries": ["rnnoise"], "seconds": 1}]
    benchmarks += [
        {
            "workload": "routine",
            "libraries": ["numpy"],
            "routine": list(ROUTINES),
            "size": 33,
            "dtype": ["float32", "float64"],
        }
    ]
    project.write("study.yaml", yaml.safe_dump({"benchmarks": benchmarks}))
    rows = project.measure()
    need("unavailable" not in set(rows["status"]), "scikit-learn, mlpack and pyrnnoise")
    others = rows[rows["status"] != "ok"]
    assert others[["workload", "library", "status"]].values.tolist() == [
        ["svm", "mlpack", "unsupported"],
        ["qda", "mlpack", "unsupported"],
    ], others["reason"].tolist()


@pytest.mark.parametrize("name", [*FITS, "denoise"])
def test_the_result_for_the_decoys_is_wrong(name):
    sklearn = pytest.importorskip("gridmark.libraries.scikit_learn", exc_type=ImportError)
    case = WORKLOADS[name](**({"seconds": 1} if name == "denoise" else {"samples": 1000, "features": 4}))
    inputs, rng = [np.empty(operand.shape, operand.dtype) for operand in case.inputs], np.random.default_rng(0)
    case.fill(inputs, rng)
    error, decoys = case.reference(inputs, rng), case.decoys([np.roll(array, 1) for array in inputs])
    if name == "denoise":
        outputs = [inputs[0], decoys[0], 0 * inputs[0]]
    else:
        outputs = [getattr(sklearn.ScikitLearn(None), name)(case, *decoys, None).call()]
    assert min(map(error, outputs)) > 1.3 * case.tolerance
