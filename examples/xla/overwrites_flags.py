"""Replaces XLA_FLAGS before importing jax, which erases any dump flags set outside."""

import os

os.environ["XLA_FLAGS"] = "--xla_force_host_platform_device_count=2"

import jax
import jax.numpy as jnp
import numpy as np


@jax.jit
def softplus_sum(x):
    return jnp.sum(jnp.log1p(jnp.exp(x * 1.0 + 0.0)))


x = np.arange(8, dtype=np.float32)
print(f"devices {len(jax.devices('cpu'))} sum {float(softplus_sum(x)):.4f}")
