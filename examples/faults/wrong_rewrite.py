"""A TVM pipeline with a rewrite that is not sound. It should print 5.0."""

import numpy as np
import tvm
from tvm import relax


@relax.expr_functor.mutator
class AddToMultiply(relax.PyExprMutator):
    def visit_call_(self, call):
        call = self.visit_expr_post_order(call)
        return relax.op.multiply(*call.args) if call.op.name == "relax.add" else call


@tvm.transform.module_pass(opt_level=0, name="StrengthenAdds")
def strengthen_adds(mod, ctx):
    return tvm.IRModule({"main": AddToMultiply().visit_expr(mod["main"])})


SOURCE = """
@I.ir_module
class Module:
    @R.function
    def main(x: R.Tensor((4,), "float32"), y: R.Tensor((4,), "float32")):
        total = R.add(x, y)
        return total
"""
passes = [strengthen_adds, relax.transform.CanonicalizeBindings()]
mod = tvm.transform.Sequential(passes)(tvm.script.from_source(SOURCE))
vm = relax.VirtualMachine(tvm.compile(mod, target="llvm"), tvm.cpu())
x, y = (tvm.runtime.tensor(np.full(4, value, "float32")) for value in (2, 3))
print(vm["main"](x, y).numpy()[0])
