"""Natural logarithms of p-values, which stay finite where the p-values themselves underflow."""

import math

import numpy as np

from featpick.arrays import Floats
from featpick.kernels.compile import kernel, step

_PRECISION = 1e-13
_MOST_STEPS = 100_000


@step
def _beta_fraction(a: float, b: float, x: float) -> float:
    """Evaluate the continued fraction of the incomplete beta function (DLMF 8.17.22), as Lentz does."""
    c, d = 1.0, 1 / (1 - (a + b) * x / (a + 1))
    value = d
    for m in range(1, _MOST_STEPS):
        for term in (
            m * (b - m) * x / ((a + 2 * m - 1) * (a + 2 * m)),
            -(a + m) * (a + b + m) * x / ((a + 2 * m) * (a + 2 * m + 1)),
        ):
            c, d = 1 + term / c, 1 / (1 + term * d)
            value *= c * d
        if not abs(c * d - 1) > _PRECISION:
            break
    return value


@kernel
def log_f_tail(statistic: Floats, between: Floats, within: Floats) -> Floats:
    """Return ``ln P(F > statistic)`` for these degrees of freedom; 0 where the statistic is."""
    out = np.zeros(len(statistic))
    a = b = log_beta = 0.0
    for j in range(len(statistic)):
        if not statistic[j] > 0:
            continue
        if within[j] != 2 * a or between[j] != 2 * b:
            a, b = within[j] / 2, between[j] / 2
            log_beta = math.lgamma(a) + math.lgamma(b) - math.lgamma(a + b)
        odds = statistic[j] * b / a
        front = b * math.log(odds) - (a + b) * math.log1p(odds) - log_beta
        if 1 / (1 + odds) < (a + 1) / (a + b + 2):
            out[j] = front + math.log(_beta_fraction(a, b, 1 / (1 + odds)) / a)
        else:
            out[j] = math.log1p(-math.exp(front) * _beta_fraction(b, a, odds / (1 + odds)) / b)
    return out


@kernel
def log_chi2_tail(statistic: Floats, freedom: Floats) -> Floats:
    """Return ``ln P(chi-squared > statistic)``; 0 where the statistic or its freedom is."""
    out = np.zeros(len(statistic))
    for j in range(len(statistic)):
        a, x = freedom[j] / 2, statistic[j] / 2
        if not (a > 0 and x > 0):
            continue
        front = a * math.log(x) - x - math.lgamma(a)
        if x < a + 1:  # The lower tail's series, DLMF 8.7.1.
            term = value = 1 / a
            while term > value * _PRECISION:
                a += 1
                term *= x / a
                value += term
            out[j] = math.log1p(-math.exp(front) * value)
            continue
        c, d = np.inf, 1 / (x + 1 - a)  # Legendre's continued fraction for the upper tail.
        value = d
        for m in range(1, _MOST_STEPS):
            term, base = m * (a - m), x + 1 - a + 2 * m
            c, d = base + term / c, 1 / (base + term * d)
            value *= c * d
            if not abs(c * d - 1) > _PRECISION:
                break
        out[j] = front + math.log(value)
    return out
