"""XLA: jax, TensorFlow, HLO files and dump folders."""
