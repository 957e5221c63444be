"""A stack of attention blocks. Usage: relax_blocks.py [BLOCKS], default 2.

Every block has its own width, so the number of kernels grows with BLOCKS.
"""

import sys
from itertools import pairwise

import numpy as np
import tvm
from tvm import relax
from tvm.relax.frontend import nn

BLOCKS = int(sys.argv[1]) if len(sys.argv) > 1 else 2
TOKENS = 8
WIDTHS = [32 + 8 * n for n in range(BLOCKS + 1)]


class Block(nn.Module):
    def __init__(self, width, next_width):
        self.norm = nn.LayerNorm(width)
        self.query = nn.Linear(width, width)
        self.key = nn.Linear(width, width)
        self.value = nn.Linear(width, width)
        self.up = nn.Linear(width, 2 * width)
        self.down = nn.Linear(2 * width, next_width)

    def forward(self, x):
        h = self.norm(x)
        scores = nn.matmul(self.query(h), nn.permute_dims(self.key(h)))
        x = x + nn.matmul(nn.softmax(scores), self.value(h))
        return self.down(nn.silu(self.up(x)))


class Stack(nn.Module):
    def __init__(self):
        self.blocks = nn.ModuleList([Block(a, b) for a, b in pairwise(WIDTHS)])

    def forward(self, x):
        for block in self.blocks:
            x = block(x)
        return x


spec = {"forward": {"x": nn.spec.Tensor((TOKENS, WIDTHS[0]), "float32")}}
mod, params = Stack().export_tvm(spec)
mod = relax.get_pipeline("zero")(mod)
vm = relax.VirtualMachine(tvm.compile(mod, target="llvm"), tvm.cpu())

rng = np.random.default_rng(0)
shapes = [(TOKENS, WIDTHS[0])] + [[int(n) for n in p.shape] for _, p in params]
args = [tvm.runtime.tensor(rng.normal(0, 0.1, s).astype("float32")) for s in shapes]
out = vm["forward"](*args).numpy()
print(f"{BLOCKS} blocks: shape {out.shape}, sum {out.sum():.4f}")
