"""Means and sums of squares over the known cells of each column."""

import numpy as np

from featpick.arrays import Floats, Ints
from featpick.kernels.compile import vector_kernel


@vector_kernel
def group_moments(block: Floats, ends: Ints, y: Floats) -> Floats:
    """Summarise the consecutive groups of rows that stop at ``ends``; shape (6, n_groups, n_columns).

    The six are the count, the column's mean, the mean of ``y``, and the sums of squares and products about
    those means: xx, yy, xy. An empty ``y`` leaves its three at 0.
    """
    out = np.zeros((6, len(ends), len(block)))
    for j in range(len(block)):
        start = np.uintp(0)
        for g in range(len(ends)):
            stop = np.uintp(ends[g])
            while start < stop and np.isnan(block[j, start]):
                start += np.uintp(1)
            if start == stop:
                continue
            # Measuring from one of the values keeps a large offset from cancelling, and a constant exact.
            origin, count, sx, sxx = block[j, start], 0.0, 0.0, 0.0
            for i in range(start, stop):
                known = not np.isnan(block[j, i])
                dx = block[j, i] - origin if known else 0.0
                count, sx, sxx = count + (1.0 if known else 0.0), sx + dx, sxx + dx * dx
            out[0, g, j], out[1, g, j], out[3, g, j] = count, origin + sx / count, sxx - sx * sx / count
            if len(y):
                y_origin, sy, syy, sxy = y[start], 0.0, 0.0, 0.0
                for i in range(start, stop):
                    known = not np.isnan(block[j, i])
                    dx, dy = block[j, i] - origin if known else 0.0, y[i] - y_origin if known else 0.0
                    sy, syy, sxy = sy + dy, syy + dy * dy, sxy + dx * dy
                out[2, g, j] = y_origin + sy / count
                out[4, g, j], out[5, g, j] = syy - sy * sy / count, sxy - sx * sy / count
            start = stop
    return out
