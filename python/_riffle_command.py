"""Starts the `riffle` program. This is outside the package, so that it need not import NumPy."""

import os
import sys


def package_path() -> str:
    """The folders in which NVIDIA's packages may be, as RIFFLE_PACKAGE_PATH gives them."""
    imported = (os.path.abspath(folder) for folder in sys.path if isinstance(folder, str))
    found = [folder for folder in imported if os.path.isdir(os.path.join(folder, "nvidia"))]
    return ":".join(filter(None, [os.environ.get("RIFFLE_PACKAGE_PATH"), *found]))


def main() -> None:
    program = os.path.join(os.path.dirname(__file__), "riffle", "bin", "riffle")
    os.environ["RIFFLE_PACKAGE_PATH"] = package_path()
    os.environ.setdefault("RIFFLE_PYTHON", sys.executable)
    os.environ["LD_ORIGIN_PATH"] = os.path.dirname(program)  # for the loader, if there is no /proc
    os.execv(program, [program, *sys.argv[1:]])
