"""Compiles for an H100 on a machine without one. Needs jax's CUDA plugin and ptxas."""

import os

os.environ["JAX_SKIP_CUDA_CONSTRAINTS_CHECK"] = "1"
os.environ["JAX_PLATFORMS"] = "cpu"

import jax
from jax.experimental import topologies

H100 = """
gpu_device_info {
  threads_per_block_limit: 1024 threads_per_warp: 32 threads_per_core_limit: 2048
  shared_memory_per_block: 49152 shared_memory_per_block_optin: 232448
  shared_memory_per_core: 233472 core_count: 132 fpus_per_core: 128
  block_dim_limit_x: 2147483647 block_dim_limit_y: 65535 block_dim_limit_z: 65535
  memory_bandwidth: 3352320000000 l2_cache_size: 52428800 device_memory_size: 84978434048
  registers_per_core_limit: 65536 registers_per_block_limit: 65536
  clock_rate_ghz: 1.98 cuda_compute_capability { major: 9 }
}
platform_name: "CUDA" device_description_str: "H100" dnn_version_info { major: 9 minor: 7 }
"""


def softmax_of_product(a, b):
    return jax.nn.softmax(a @ b)


[device] = topologies.get_topology_desc(
    "h100", "cuda", target_config=H100, topology="1x1x1"
).devices
matrix = jax.ShapeDtypeStruct(
    (128, 128), "float32", sharding=jax.sharding.SingleDeviceSharding(device)
)
jax.jit(softmax_of_product).lower(matrix, matrix).compile()
