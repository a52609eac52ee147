"""The fits that mlpack has. Its functions may overwrite their inputs, so they are told to copy them."""

from typing import Any

import mlpack
import numpy as np

from gridmark.adapter import Adapter, Description, Returning, Unsupported
from gridmark.libraries import NUMPY, Facts, Look
from gridmark.workloads import Case
from gridmark.workloads.dtypes import Array
from gridmark.workloads.fits import Ridge, Svm

FACTS = Facts(variables=NUMPY, newest_python=(3, 14), look=Look("wine", "trapezoid-up"))


OPTIONS: dict[str, Any] = {"copy_all_inputs": True}


class Mlpack(Adapter):
    def describe(self) -> Description:
        return Description(mlpack.__version__)

    def ridge(self, case: Ridge, x: Array, y: Array, held_out: Array, predictions: Array) -> Returning:
        def call() -> Any:
            fitted = mlpack.linear_regression_train(x, training_responses=y, lambda_=float(case.ALPHA), **OPTIONS)
            return mlpack.linear_regression_predict(fitted["output_model"], held_out, **OPTIONS)["output_predictions"]

        return Returning(call)

    def svm(self, case: Svm, x: Array, y: Array, held_out: Array, predictions: Array) -> Returning:
        if case.boundary != "linear":
            raise Unsupported("mlpack's SVM is linear")
        return Returning(
            lambda: mlpack.linear_svm(training=x, labels=y.astype(np.intp), test=held_out, seed=1, **OPTIONS)[
                "predictions"
            ]
        )

    def ica(self, case: Case, x: Array, sources: Array) -> Returning:
        """mlpack's algorithm is RADICAL, whereas scikit-learn's is FastICA."""
        return Returning(lambda: mlpack.radical(x, seed=1, **OPTIONS)["output_ic"])
