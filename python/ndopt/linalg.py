"""Linear algebra on a device, with NumPy's and the Array API's names. See docs/linalg.md.

>>> print(nd.linalg.solve([[2, 0], [0, 4]], [2, 2]))
[1.  0.5]
"""

from numpy.linalg import LinAlgError

from ._linalg.decompositions import cholesky, eig, eigh, eigvals, eigvalsh, qr, svd, svdvals
from ._linalg.equations import (
    det,
    inv,
    lstsq,
    matrix_power,
    pinv,
    slogdet,
    solve,
    solve_triangular,
    tensorinv,
    tensorsolve,
)
from ._linalg.norms import cond, matrix_norm, matrix_rank, norm, vector_norm
from ._linalg.products import cross, diagonal, multi_dot, outer, trace
from ._ops.products import matmul, tensordot, vecdot
from ._ops.views import matrix_transpose

__all__ = [
    "LinAlgError",
    "cholesky",
    "cond",
    "cross",
    "det",
    "diagonal",
    "eig",
    "eigh",
    "eigvals",
    "eigvalsh",
    "inv",
    "lstsq",
    "matmul",
    "matrix_norm",
    "matrix_power",
    "matrix_rank",
    "matrix_transpose",
    "multi_dot",
    "norm",
    "outer",
    "pinv",
    "qr",
    "slogdet",
    "solve",
    "solve_triangular",
    "svd",
    "svdvals",
    "tensordot",
    "tensorinv",
    "tensorsolve",
    "trace",
    "vecdot",
    "vector_norm",
]
