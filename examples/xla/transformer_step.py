"""One Adam step of a small decoder. Usage: transformer_step.py [layers=2]

Layers are unrolled and inputs come from NumPy, so there is exactly one XLA
module and its size grows linearly with the argument.
"""

import sys

import jax
import jax.numpy as jnp
import numpy as np

LAYERS = int(sys.argv[1]) if len(sys.argv) > 1 else 2
VOCAB, WIDTH, HEADS, SEQ, BATCH = 128, 64, 4, 16, 2
rng = np.random.default_rng(0)


def weight(*shape):
    return (0.05 * rng.standard_normal(shape)).astype(np.float32)


def norm(x, gain):
    x = x - x.mean(-1, keepdims=True)
    return gain * x * jax.lax.rsqrt((x * x).mean(-1, keepdims=True) + 1e-5)


def attention(p, x):
    q, k, v = (t.reshape(BATCH, SEQ, HEADS, -1) for t in jnp.split(x @ p["qkv"], 3, -1))
    scores = jnp.einsum("bqhd,bkhd->bhqk", q, k) / (WIDTH // HEADS) ** 0.5
    scores = jnp.where(jnp.tril(jnp.ones((SEQ, SEQ), bool)), scores, -1e9)
    mixed = jnp.einsum("bhqk,bkhd->bqhd", jax.nn.softmax(scores), v)
    return mixed.reshape(BATCH, SEQ, WIDTH) @ p["out"]


def loss(params, tokens):
    x = params["embed"][tokens[:, :-1]]
    for p in params["blocks"]:
        x = x + attention(p, norm(x, p["g1"]))
        x = x + jax.nn.gelu(norm(x, p["g2"]) @ p["up"]) @ p["down"]
    logp = jax.nn.log_softmax(x @ params["embed"].T)
    return -jnp.take_along_axis(logp, tokens[:, 1:, None], -1).mean()


@jax.jit
def train_step(params, m, v, tokens):
    value, grads = jax.value_and_grad(loss)(params, tokens)
    m = jax.tree.map(lambda a, g: 0.9 * a + 0.1 * g, m, grads)
    v = jax.tree.map(lambda a, g: 0.999 * a + 0.001 * g * g, v, grads)
    params = jax.tree.map(lambda p, a, b: p - 1e-3 * a / (jnp.sqrt(b) + 1e-8), params, m, v)
    return params, m, v, value


params = {
    "embed": weight(VOCAB, WIDTH),
    "blocks": [
        {
            "qkv": weight(WIDTH, 3 * WIDTH),
            "out": weight(WIDTH, WIDTH),
            "up": weight(WIDTH, 4 * WIDTH),
            "down": weight(4 * WIDTH, WIDTH),
            "g1": np.ones(WIDTH, np.float32),
            "g2": np.ones(WIDTH, np.float32),
        }
        for _ in range(LAYERS)
    ],
}
zeros = jax.tree.map(np.zeros_like, params)
tokens = rng.integers(0, VOCAB, (BATCH, SEQ + 1), dtype=np.int32)
print(f"layers {LAYERS} loss {float(train_step(params, zeros, zeros, tokens)[-1]):.4f}")
