from pathlib import Path

from spack.package import depends_on, variant, version
from spack_repo.builtin.build_systems.cmake import CMakePackage


class Riffle(CMakePackage):
    """Runs array jobs over large files, on CPUs and GPUs, alone or under MPI."""

    # The clone that holds this recipe. A copy in another repository needs the clone's URL here.
    git = Path(__file__).resolve().parents[6].as_uri()

    version("main", branch="main")

    # Not a CudaPackage: kernels are compiled at run time, so there is no cuda_arch to choose.
    variant("cuda", default=False, description="Build the GPU back end")

    depends_on("c", type="build")
    depends_on("cmake@3.22:", type="build")
    depends_on("c-blosc@1.16:")
    depends_on("hdf5@1.10.8: +hl")
    depends_on("hwloc@2:")
    depends_on("json-c@0.14:")
    depends_on("libdeflate@1.7:")
    depends_on("liblzf")
    depends_on("lz4@1.8:")
    depends_on("mpi@3:")
    depends_on("zlib-api")
    depends_on("zstd@1.4:")
    depends_on("cuda@12:", when="+cuda")
    depends_on("nccl@2.13:", when="+cuda")

    def cmake_args(self):
        return [
            self.define_from_variant("RIFFLE_CUDA", "cuda"),
            self.define("BUILD_TESTING", False),
        ]
