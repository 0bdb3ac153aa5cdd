"""Run pymfe or pingouin on a saved table and print the answer as JSON. It needs nothing of featpick.

python profile_peers.py {time,agreement} TABLE.npz
"""

import json
import sys
import time
import warnings
from unittest import mock

import numpy as np
from pymfe.mfe import MFE

FEATURES = [
    "cor",
    "skewness",
    "kurtosis",
    "eigenvalues",
    "sd_ratio",
    "attr_ent",
    "mut_inf",
    "class_ent",
    "ns_ratio",
]


def extract(X, y, features):
    return dict(zip(*MFE(features=features).fit(X, y).extract(), strict=True))


def seconds(X, y):
    extract(X[:200, :5], y[:200], FEATURES)
    start = time.perf_counter()
    extract(X, y, FEATURES)
    return {"seconds": time.perf_counter() - start}


def agreement(X, y):
    from pingouin import multivariate_normality

    hz, p_value, _ = multivariate_normality(X[y == 0])
    # pymfe 0.4.4 flips its stack of covariance matrices, which gives each the size of another class.
    with mock.patch("numpy.flip", lambda m, axis: m):
        unflipped = extract(X, y, ["sd_ratio"])["sd_ratio"]
    return extract(X, y, ["sd_ratio", "skewness", "kurtosis"]) | {
        "hz": hz,
        "hz_p": p_value,
        "unflipped": unflipped,
    }


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    table = np.load(sys.argv[2])
    answer = {"time": seconds, "agreement": agreement}[sys.argv[1]](table["X"], table["y"])
    print(json.dumps({name: float(value) for name, value in answer.items()}))
