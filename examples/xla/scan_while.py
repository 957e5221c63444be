"""Control flow: a scanned recurrent cell, and a while loop holding a cond."""

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax


@jax.jit
def recurrent(w, xs):
    def cell(h, x):
        h = jnp.tanh(h @ w + x)
        return h, h.sum()

    return lax.scan(cell, jnp.zeros(8), xs)[1].sum()


@jax.jit
def collatz_steps(n):
    def step(state):
        n, count = state
        return lax.cond(n % 2 == 0, lambda: n // 2, lambda: 3 * n + 1), count + 1

    return lax.while_loop(lambda state: state[0] != 1, step, (n, 0))[1]


w = 0.5 * np.eye(8, dtype=np.float32)
xs = np.linspace(0, 1, 96, dtype=np.float32).reshape(12, 8)
print(f"recurrent {float(recurrent(w, xs)):.3f} collatz {int(collatz_steps(27))}")
