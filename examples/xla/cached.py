"""Turns on the persistent compilation cache. Usage: cached.py [cache_dir]

On a second run with the same directory the executable is loaded from the
cache and no compiler pass runs.
"""

import sys
import tempfile

import jax
import jax.numpy as jnp
import numpy as np

cache_dir = sys.argv[1] if len(sys.argv) > 1 else f"{tempfile.gettempdir()}/irtui-workload-cache"
jax.config.update("jax_enable_compilation_cache", True)
jax.config.update("jax_compilation_cache_dir", cache_dir)
jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)
jax.config.update("jax_persistent_cache_min_entry_size_bytes", -1)


@jax.jit
def rms(x):
    return jnp.sqrt(jnp.mean(x * x))


print(f"rms {float(rms(np.arange(64, dtype=np.float32))):.4f}")
