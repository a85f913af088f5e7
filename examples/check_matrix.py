"""Checks the .npy files of the `matrix` example: python3 check_matrix.py FOLDER"""

import sys
from pathlib import Path

import numpy as np

folder = Path(sys.argv[1])
x = np.load(folder / "x_inspect_launch0_block0_thread0_1.npy")
assert x.shape == (32, 32) and len(np.unique(x)) == x.size, "x is no random 32x32 matrix"
i, j = np.indices(x.shape) + 1
for name in ["y_inspect_launch0_block0_thread0_1.npy", "y_host.npy"]:
    np.testing.assert_allclose(np.load(folder / name), x**2 / (i + j), rtol=1e-15)
    print(name, "agrees with NumPy")
