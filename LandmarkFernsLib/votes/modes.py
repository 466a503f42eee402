"""The densest places in clouds of weighted votes: an accumulator, then mean shift."""

import numpy as np

from ..kernels import kernel

_ITERATIONS = 6


def find_modes(
    votes: np.ndarray, half_width: np.ndarray, bandwidth: float, count: int = 1
) -> tuple[np.ndarray, np.ndarray]:
    """The `count` best modes of each cloud.

    Args:
        votes: float32[clouds, 4, votes] of x, y, z and weight.
        half_width: Modes are sought this far from the origin along each axis; 0 for z in 2D.
        bandwidth: The distance past which a vote no longer supports a mode.
        count: How many to find; where there are fewer, the rest have no support.

    Returns:
        Positions [clouds, count, 3], and the weight that supports each, [clouds, count].
    """
    cell = bandwidth / 2
    cells = 2 * np.ceil(np.asarray(half_width) / cell).astype(np.int64) + 1
    modes = np.zeros((len(votes), count, 4))
    _find_modes(votes, cells, float(bandwidth), modes)
    return modes[..., :3], modes[..., 3]


@kernel
def _accumulate(
    votes: np.ndarray, cells: np.ndarray, cell: float, sums: np.ndarray, spare: np.ndarray
) -> None:
    """Bin the votes and blur the bins. An empty rim keeps the blur from wrapping around."""
    for n in range(len(sums)):
        sums[n] = 0
    xs, ys, zs, weights = votes[0], votes[1], votes[2], votes[3]
    per_cell = np.float32(1 / cell)
    nx, ny, nz = np.float32(cells[0]), np.float32(cells[1]), np.float32(cells[2])
    half, row, plane = np.float32(0.5), cells[0] + 1, (cells[0] + 1) * (cells[1] + 1)
    for n in range(len(xs)):
        x, y = xs[n] * per_cell + nx * half, ys[n] * per_cell + ny * half
        z = zs[n] * per_cell + nz * half
        if (x >= 0) & (x < nx) & (y >= 0) & (y < ny) & (z >= 0) & (z < nz):
            sums[np.uint64(np.int32(x) + row * np.int32(y) + plane * np.int32(z))] += weights[n]
    for step in (np.int64(1), row, plane):
        if step < len(sums):
            count = len(sums) - step
            later, spare_later = sums[step:], spare[step:]
            for n in range(len(sums)):
                spare[n] = sums[n]
            for n in range(count):
                sums[n] += half * spare_later[n]
            for n in range(count):
                later[n] += half * spare[n]


@kernel
def _shift(votes: np.ndarray, bandwidth: float, mode: np.ndarray) -> None:
    xs, ys, zs, weights = votes[0], votes[1], votes[2], votes[3]
    narrowness = np.float32(1 / (bandwidth * bandwidth))
    for _ in range(_ITERATIONS):
        x, y, z = np.float32(mode[0]), np.float32(mode[1]), np.float32(mode[2])
        total = along_x = along_y = along_z = np.float32(0)
        for n in range(len(xs)):
            dx, dy, dz = xs[n] - x, ys[n] - y, zs[n] - z
            near = np.float32(1) - (dx * dx + dy * dy + dz * dz) * narrowness
            weight = weights[n] * near * near if near > 0 else np.float32(0)
            total += weight
            along_x, along_y, along_z = (
                along_x + weight * dx,
                along_y + weight * dy,
                along_z + weight * dz,
            )
        if total <= 0:
            return
        mode[0], mode[1], mode[2] = x + along_x / total, y + along_y / total, z + along_z / total
        mode[3] = total


@kernel
def _find_modes(votes: np.ndarray, cells: np.ndarray, bandwidth: float, modes: np.ndarray) -> None:
    row, rows, cell = cells[0] + 1, cells[1] + 1, bandwidth / 2
    sums = np.empty(row * rows * cells[2], np.float32)
    spare = np.empty(len(sums), np.float32)
    for cloud in range(len(votes)):
        _accumulate(votes[cloud], cells, cell, sums, spare)
        for rank in range(modes.shape[1]):
            peak, height = 0, np.float32(0)
            for n in range(len(sums)):
                if sums[n] > height:
                    peak, height = n, sums[n]
            if height <= 0:
                break
            i, j, k = peak % row, peak // row % rows, peak // (row * rows)
            mode = modes[cloud, rank]
            mode[0], mode[1] = (i - cells[0] // 2) * cell, (j - cells[1] // 2) * cell
            mode[2] = (k - cells[2] // 2) * cell
            _shift(votes[cloud], bandwidth, mode)
            for z in range(max(k - 2, 0), min(k + 3, cells[2])):
                for y in range(max(j - 2, 0), min(j + 3, rows)):
                    for x in range(max(i - 2, 0), min(i + 3, row)):
                        sums[x + row * (y + rows * z)] = 0
