"""Runs beside a recording. If irtui is killed, this ends the target and removes the spool.

It reads the target's pid from stdin, then waits for the end of that pipe, which means that irtui is
gone. When all goes well, irtui kills it first.
"""

import shutil
import sys
from contextlib import suppress


def kill_tree(pid: int) -> None:
    import psutil  # not at the top: most watchdogs never need it

    with suppress(psutil.Error):
        root = psutil.Process(pid)
        for process in [root, *root.children(recursive=True)]:
            with suppress(psutil.Error):
                process.kill()


if __name__ == "__main__":
    if target := sys.stdin.read():
        kill_tree(int(target))
    shutil.rmtree(sys.argv[1], ignore_errors=True)
