"""make_wheel.py FOLDER [-DOPTION=VALUE ...]: makes a wheel that holds the libraries that it needs.

`./dev wheel` runs it. The libraries are this system's, and their licences come from dpkg.
"""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
# libhdf5 links these only for its S3 driver, which Riffle never selects. They would bring some
# thirty more libraries, for TLS, Kerberos and LDAP.
UNUSED = ("libcurl.so", "libcrypto.so")


def run(*command: object) -> str:
    return subprocess.check_output(list(map(str, command)), text=True)


def run_module(*command: object) -> None:
    subprocess.check_call([sys.executable, "-m", *map(str, command)])


def only(folder: Path, pattern: str) -> Path:
    (path,) = folder.glob(pattern)
    return path


def symbols_of(library: Path, which: str) -> list[tuple[str, str]]:
    """Each dynamic symbol's name, and its version or ""."""
    lines = run("nm", "--dynamic", f"--{which}-only", library).splitlines()
    return [(name, version) for name, _, version in (s.split()[-1].partition("@") for s in lines)]


def libraries_of(library: Path) -> dict[str, Path]:
    return {name: Path(path) for name, path in re.findall(r"(\S+) => (/\S+)", run("ldd", library))}


def leave_out_unused(libriffle: Path, folder: Path) -> None:
    """Fills the folder with libraries in which what libhdf5 calls only returns zero."""
    linked = libraries_of(libriffle)
    hdf5 = [path for name, path in linked.items() if name.startswith("libhdf5")]
    called = {name for library in hdf5 for name, _ in symbols_of(library, "undefined")}
    for name, path in linked.items():
        if not name.startswith(UNUSED):
            continue
        defined = symbols_of(path, "defined")
        needed = {symbol: version.lstrip("@") for symbol, version in defined if symbol in called}
        source, script = folder / "empty.c", folder / "versions.map"
        source.write_text("".join(f"long {symbol}(void) {{ return 0; }}\n" for symbol in needed))
        script.write_text(
            "".join(
                f"{version} {{ {' '.join(f'{s};' for s in needed if needed[s] == version)} }};\n"
                for version in sorted(set(needed.values()))
            )
        )
        options = [
            f"-Wl,-soname,{name}",
            *[f"-Wl,--version-script={script}"] * any(needed.values()),
        ]
        run(os.environ.get("CC", "cc"), "-shared", "-fPIC", source, *options, "-o", folder / name)


def hide_hwloc(contents: Path, folder: Path) -> None:
    """MPI brings a hwloc of its own, and neither may call into the other's."""
    hwloc = only(contents, "*.libs/libhwloc*")
    names = [name for name, _ in symbols_of(hwloc, "defined") if name.startswith("hwloc")]
    (folder / "names").write_text("".join(f"{name} rf_{name}\n" for name in names))
    for library in hwloc, only(contents, "riffle/libriffle.so*"):
        run("patchelf", "--rename-dynamic-symbols", folder / "names", library)


def add_licences(contents: Path) -> None:
    licences = only(contents, "*.dist-info") / "licenses"
    licences.mkdir(exist_ok=True)
    for library in contents.glob("*.libs/*"):
        name = re.sub(r"-[0-9a-f]{8}(?=\.)", "", library.name)
        if name.startswith(UNUSED):
            continue
        package = run("dpkg-query", "--search", f"*/{name}").partition(":")[0]
        text = Path("/usr/share/doc", package, "copyright").read_text()
        version = run("dpkg-query", "--show", "--showformat=${source:Package} ${Version}", package)
        (licences / package).write_text(f"From the source package {version}\n\n{text}")
        for common in re.findall(r"/usr/share/common-licenses/[\w.-]*\w", text):
            shutil.copy(common, licences)


def main(destination: Path, cmake_options: list[str]) -> None:
    os.environ["PATH"] = f"{sysconfig.get_path('scripts')}:{os.environ['PATH']}"  # for patchelf
    build = destination / "wheel"
    # A build would otherwise remember where this host has them.
    hidden = [f"-DCMAKE_DISABLE_FIND_PACKAGE_{name}=ON" for name in ("MPI", "CUDAToolkit")]
    options = [*cmake_options, *hidden]
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        settings = [f"build-dir={build}", f"cmake.args={';'.join(options)}"]
        run_module(
            *("pip", "wheel", ROOT, "--quiet", "--no-deps", "--no-build-isolation", "-w", folder),
            "--disable-pip-version-check",
            *(f"--config-settings={setting}" for setting in settings),
        )
        leave_out_unused(build / "libriffle.so", folder)
        search = filter(None, [temporary, os.environ.get("LD_LIBRARY_PATH")])
        repair = ["auditwheel", "repair", only(folder, "*.whl"), "-w", folder / "repaired"]
        subprocess.check_call(["env", f"LD_LIBRARY_PATH={':'.join(search)}", *map(str, repair)])
        run_module("wheel", "unpack", only(folder, "repaired/*.whl"), "-d", folder / "unpacked")
        contents = only(folder, "unpacked/*")
        hide_hwloc(contents, folder)
        add_licences(contents)
        for earlier in destination.glob("riffle_engine-*.whl"):
            earlier.unlink()
        run_module("wheel", "pack", contents, "-d", destination)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), sys.argv[2:])
