"""One jitted loss-and-gradient of a two-layer perceptron, plus a few eager ops."""

import jax
import jax.numpy as jnp


def loss(params, x, y):
    hidden = jnp.tanh(x @ params["w1"] + params["b1"])
    logits = hidden @ params["w2"] + params["b2"]
    return -jnp.mean(jnp.sum(y * jax.nn.log_softmax(logits), axis=-1))


k1, k2, k3 = jax.random.split(jax.random.PRNGKey(0), 3)
params = {
    "w1": 0.1 * jax.random.normal(k1, (32, 64)),
    "b1": jnp.zeros(64),
    "w2": 0.1 * jax.random.normal(k2, (64, 10)),
    "b2": jnp.zeros(10),
}
x = jax.random.normal(k3, (16, 32))
y = jax.nn.one_hot(jnp.arange(16) % 10, 10)
value, grads = jax.jit(jax.value_and_grad(loss))(params, x, y)
print(f"loss {float(value):.4f} grad_norm {float(jnp.linalg.norm(grads['w1'])):.4f}")
