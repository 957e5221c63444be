"""A TVMScript module, for `irtui --passes default add_module.py`."""

from tvm.script import ir as I
from tvm.script import relax as R


@I.ir_module
class Module:
    @R.function
    def main(x: R.Tensor((8,), "float32"), y: R.Tensor((8,), "float32")):
        with R.dataflow():
            total = R.add(x, y)
            result = R.nn.relu(total)
            R.output(result)
        return result
