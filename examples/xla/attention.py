"""One head of causal attention."""

import jax
import jax.numpy as jnp
import numpy as np


@jax.jit
def attention(q, k, v):
    scores = q @ k.T / np.sqrt(q.shape[-1])
    causal = jnp.tril(jnp.ones(scores.shape, bool))
    weights = jax.nn.softmax(jnp.where(causal, scores, -1e9))
    return weights @ v


q, k, v = np.random.default_rng(0).standard_normal((3, 16, 8), np.float32)
print(f"attention {np.asarray(attention(q, k, v)).sum():.4f}")
