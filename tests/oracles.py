"""What each compiler says of itself, obtained and parsed with none of irtui's code."""

import json
import re
import sys

from tests.support import run

_LLVM_BANNER = re.compile(r"^(?:; |# )?\*\*\* IR Dump (Before|After) (.*) \*\*\*:?\n", re.M)
_MLIR_BANNER = re.compile(r"^// -----// IR Dump (Before|After) (.*?) //----- //\n", re.M)


def xla_passes(script, folder, module, python=sys.executable):
    """(name, before, after) of each pass, from XLA_FLAGS' own dump."""
    flags = f"--xla_dump_to={folder} --xla_dump_hlo_pass_re=.+"
    assert run(python, script, env={"XLA_FLAGS": flags}).returncode == 0
    latest, children, passes = {}, set(), []
    for path in sorted(folder.glob(f"module_*.{module}.*.after_*.before_*.txt")):
        *_, pipeline, after, _, _ = path.name.split(".")
        name, text = after.removeprefix("after_"), path.read_text()
        if name == "pipeline-start":
            children.add(pipeline)
        elif name not in children:
            passes.append((name, latest[pipeline], text))
        else:
            children.remove(name)
        latest[pipeline] = text
    return passes


def xla_log_names(script):
    """The passes and nested pipelines that XLA's own log names, in the order in which they began."""
    env = {"TF_CPP_MIN_LOG_LEVEL": "0", "TF_CPP_VMODULE": "hlo_pass_pipeline=1"}
    log = run(sys.executable, script, env=env).stderr
    return [name.replace(" ", "_") for name in re.findall(r"HLO pass: (.+?) time:", log)]


_TVM_SPY = """
import json, runpy, sys, tvm

runs, stack = [], []

@tvm.instrument.pass_instrument
class Spy:
    def run_before_pass(self, mod, info):
        stack.append({str(v.name_hint): f.script(name=v.name_hint) for v, f in mod.functions.items()})

    def run_after_pass(self, mod, info):
        after = {str(v.name_hint): f.script(name=v.name_hint) for v, f in mod.functions.items()}
        runs.append((str(info.name), stack.pop(), after))

script, out = sys.argv[1:]
sys.argv = [script]
with tvm.transform.PassContext(instruments=[Spy()]):
    runpy.run_path(script, run_name="__main__")
json.dump(runs, open(out, "w"))
"""


def tvm_passes(script, folder):
    """(name, functions before, functions after) of each run, printed afresh every time."""
    done = run(sys.executable, "-c", _TVM_SPY, script, folder / "tvm.json")
    assert done.returncode == 0, done.stderr
    return json.loads((folder / "tvm.json").read_text())


def llvm_passes(log):
    """(title, before, after) from a log with both sides of every pass. None if it printed none."""
    parts = _LLVM_BANNER.split(log)
    passes = []
    for side, title, body in zip(parts[1::3], parts[2::3], parts[3::3], strict=True):
        body = re.sub(r"\A\s*\((loop|function|scc): .*\n", "", body).strip("\n") + "\n"
        if side == "Before":
            passes.append([title, body, None])
        elif not title.endswith("(invalidated)"):
            passes[-1][2] = body
    return [tuple(entry) for entry in passes]


def mlir_passes(log):
    parts, stack, passes = _MLIR_BANNER.split(log), [], []
    for side, title, body in zip(parts[1::3], parts[2::3], parts[3::3], strict=True):
        if side == "Before":
            stack.append(body.strip("\n") + "\n")
        else:
            passes.append((title, stack.pop(), body.strip("\n") + "\n"))
    return passes
