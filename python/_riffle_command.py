"""The `riffle` command. This is outside the package, so that it need not import NumPy.

It runs the program's code in this process, where that can call pyarrow if a job needs it.
"""

import os
import sys
from importlib.machinery import ExtensionFileLoader, ModuleSpec


def package_path() -> str:
    """The folders in which NVIDIA's packages may be, as RIFFLE_PACKAGE_PATH gives them."""
    imported = (os.path.abspath(folder) for folder in sys.path if isinstance(folder, str))
    found = [folder for folder in imported if os.path.isdir(os.path.join(folder, "nvidia"))]
    return ":".join(filter(None, [os.environ.get("RIFFLE_PACKAGE_PATH"), *found]))


def main() -> None:
    own = os.path.abspath(__file__)
    os.environ["RIFFLE_PACKAGE_PATH"] = package_path()
    os.environ.setdefault("RIFFLE_PYTHON", sys.executable)
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")  # its own keeps what is freed
    name, path = "riffle._native", os.path.join(os.path.dirname(own), "riffle", "_native.abi3.so")
    loader = ExtensionFileLoader(name, path)
    native = sys.modules.get(name) or loader.create_module(ModuleSpec(name, loader, origin=path))
    launch = (sys.executable, own)
    sys.exit(native.main(*(tuple(map(os.fsencode, words)) for words in (launch, sys.argv[1:]))))


if __name__ == "__main__":
    main()
