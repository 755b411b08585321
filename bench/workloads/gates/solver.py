"""Conjugate gradients for Poisson's equation, in NumPy."""
from typing import Any

import numpy as np  # type: ignore


def laplacian(u: Any) -> Any:
    result = 4 * u
    result[1:] -= u[:-1]
    result[:-1] -= u[1:]
    result[:, 1:] -= u[:, :-1]
    result[:, :-1] -= u[:, 1:]
    return result


residual = np.ones((700, 700))
solution, direction, norm = np.zeros_like(residual), residual.copy(), np.vdot(residual, residual)
for _ in range(200):
    product = laplacian(direction)
    step = norm / np.vdot(direction, product)
    solution += step * direction
    residual -= step * product
    last_norm, norm = norm, np.vdot(residual, residual)
    direction = residual + norm / last_norm * direction
