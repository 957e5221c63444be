"""This benchmark uses the viewer's inner parts, and must follow when they change."""

import sys

from tests.support import ROOT, run


def test_the_screen_lines_of_a_capture_are_counted(irtui):
    module = "define i32 @f(i32 %x) {{\n  ret i32 {}\n}}\n"
    banner = "; *** IR Dump {} InstCombinePass on f ***\n"
    dumps = [banner.format("Before"), module.format(1), banner.format("After"), module.format(2)]
    capture = irtui.record(irtui.write("opt.log", "".join(dumps))).path
    done = run(sys.executable, ROOT / "benchmarks" / "reading.py", capture)
    # An input and a pass, each of which shows the function's three lines.
    assert done.stdout.endswith("| out.irtui | 2 | 3 | 3 | 6 |\n"), done.stdout + done.stderr
