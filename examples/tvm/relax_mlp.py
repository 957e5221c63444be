"""A two-layer perceptron whose weights are bound into the module as constants."""

import numpy as np
import tvm
from tvm import relax
from tvm.relax.frontend import nn


class MLP(nn.Module):
    def __init__(self):
        self.hidden = nn.Linear(784, 256)
        self.out = nn.Linear(256, 10)

    def forward(self, x):
        return self.out(nn.relu(self.hidden(x)))


mod, params = MLP().export_tvm({"forward": {"x": nn.spec.Tensor((1, 784), "float32")}})
rng = np.random.default_rng(0)
weights = [rng.normal(0, 0.05, [int(n) for n in p.shape]).astype("float32") for _, p in params]
bound = dict(zip(mod["forward"].params[1:], map(tvm.runtime.tensor, weights), strict=True))
mod = relax.transform.BindParams("forward", bound)(mod)
mod = relax.get_pipeline("zero")(mod)
vm = relax.VirtualMachine(tvm.compile(mod, target="llvm"), tvm.cpu())

x = rng.random((1, 784), dtype="float32")
w1, b1, w2, b2 = weights
expected = np.maximum(x @ w1.T + b1, 0) @ w2.T + b2
got = vm["forward"](tvm.runtime.tensor(x)).numpy()
print("mlp matches numpy:", np.allclose(got, expected, atol=1e-4))
