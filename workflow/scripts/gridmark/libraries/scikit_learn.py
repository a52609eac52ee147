"""The fits on scikit-learn, with its default solvers."""

from typing import Any

import sklearn
from sklearn.decomposition import FastICA
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis
from sklearn.linear_model import Ridge
from sklearn.svm import SVC, LinearSVC

from gridmark.adapter import Adapter, Description, Returning
from gridmark.libraries import NUMPY, Facts, Look
from gridmark.workloads import Case, fits
from gridmark.workloads.dtypes import Array

FACTS = Facts(variables=(*NUMPY, "SKLEARN_"), look=Look("orange", "burst"))


class ScikitLearn(Adapter):
    def describe(self) -> Description:
        return Description(sklearn.__version__)

    def ridge(self, case: fits.Ridge, *buffers: Array) -> Returning:
        return _predicting(Ridge(case.ALPHA), *buffers)

    def qda(self, case: Case, *buffers: Array) -> Returning:
        return _predicting(QuadraticDiscriminantAnalysis(), *buffers)

    def svm(self, case: fits.Svm, *buffers: Array) -> Returning:
        return _predicting(SVC() if case.boundary == "rbf" else LinearSVC(random_state=0), *buffers)

    def ica(self, case: Case, x: Array, sources: Array) -> Returning:
        return Returning(lambda: FastICA(random_state=0).fit_transform(x))


def _predicting(estimator: Any, x: Array, y: Array, held_out: Array, predictions: Array) -> Returning:
    return Returning(lambda: estimator.fit(x, y).predict(held_out))
