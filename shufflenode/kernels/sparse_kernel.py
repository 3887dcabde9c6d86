"""The compiled loops of `pooled_conv`. Importing this loads Numba."""

import numpy as np
from numba import njit
from numpy import uint64

AT_ONCE = 4


# Indices are unsigned throughout: the check for a negative one would stop the loops from vectorising.
@njit(fastmath={"contract"})
def add_gradients(
    row_stride: int,
    gradient: np.ndarray,  # (samples, pooled positions, maps)
    winners: np.ndarray,  # the same shape: which position won each window
    x: np.ndarray,  # (samples, values)
    x_gradient: np.ndarray,  # has no values if it is not wanted
    corners: np.ndarray,  # where each position's patch starts in a sample
    weight: np.ndarray,  # (maps, rows of a patch, values in a row)
    weight_gradient: np.ndarray,
) -> None:
    samples, windows, maps = gradient.shape
    rows, row_length = weight.shape[1], uint64(weight.shape[2])
    totals = np.zeros(len(corners), np.float32)
    starts, factors = np.zeros(windows + AT_ONCE, uint64), np.zeros(windows + AT_ONCE, np.float32)
    for sample in range(samples):
        values, value_sums = x[sample], x_gradient[sample]
        for output in range(maps):
            # Overlapping windows often share their winner, whose patch then needs one visit.
            for window in range(windows):
                totals[uint64(winners[sample, window, output])] += gradient[sample, window, output]
            active = 0
            for window in range(windows):
                place = uint64(winners[sample, window, output])
                factor, totals[place] = totals[place], 0
                # Written always and kept if non-zero: a branch would be mispredicted half the time.
                starts[uint64(active)], factors[uint64(active)] = corners[place], factor
                active += factor != 0
            factors[active : active + AT_ONCE] = 0
            for row in range(rows):
                tap_sums, offset = weight_gradient[output, row], uint64(row * row_stride)
                for k in range(0, active, AT_ONCE):
                    a, b, c, d = starts[k], starts[k + 1], starts[k + 2], starts[k + 3]
                    p, q, r, s = factors[k], factors[k + 1], factors[k + 2], factors[k + 3]
                    for i in range(row_length):
                        j = offset + i
                        tap_sums[i] += p * values[a + j] + q * values[b + j] + r * values[c + j] + s * values[d + j]
            for k in range(active if len(value_sums) else 0):
                factor = factors[k]
                for row in range(rows):
                    start = starts[k] + uint64(row * row_stride)
                    for i in range(row_length):
                        value_sums[start + i] += factor * weight[output, row, i]
