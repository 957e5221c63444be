"""Rounds by adding and subtracting a large constant. It should print 1.0, but XLA cancels them."""

import jax
import numpy as np


@jax.jit
def rounded(x):
    return (x + 12582912.0) - 12582912.0


print(rounded(np.full(4, 1.25, np.float32))[0])
