"""A matmul pair sharded over four host devices; the partitioner adds all-reduces.

Appends to XLA_FLAGS, so flags that were already set survive.
"""

import os

os.environ["XLA_FLAGS"] = (
    os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=4"
)

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

mesh = Mesh(np.array(jax.devices("cpu")).reshape(2, 2), ("data", "model"))


def place(shape, *axes):
    return jax.device_put(np.full(shape, 0.05, np.float32), NamedSharding(mesh, P(*axes)))


@jax.jit
def sharded_mlp(x, w1, w2):
    return jnp.mean(jax.nn.relu(x @ w1) @ w2)


out = sharded_mlp(
    place((8, 16), "data", None), place((16, 32), None, "model"), place((32, 4), "model", None)
)
print(f"devices {mesh.size} mean {float(out):.4f}")
