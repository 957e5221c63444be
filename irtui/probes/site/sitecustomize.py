"""Python runs this at start-up, since irtui puts this folder first on PYTHONPATH."""

import importlib.machinery
import importlib.util
import os
import sys


def _start() -> None:
    here = os.path.dirname(__file__)
    sys.path[:] = [entry for entry in sys.path if entry != here]

    package = os.path.join(os.path.dirname(here), "__init__.py")
    spec = importlib.util.spec_from_file_location("_irtui_probes", package)
    if spec and spec.loader:
        probes = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(probes)
        probes.install()

    # This file hides the user's own of the same name, which must still run.
    spec = importlib.machinery.PathFinder.find_spec(__name__)
    if spec and spec.loader:
        theirs = sys.modules[__name__] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(theirs)


_start()
