import os

from spack_repo.builtin.build_systems.autotools import AutotoolsPackage

from spack.package import *


class Rankyard(AutotoolsPackage):
    """A runtime that gives each MPI rank its GPU, its cores, and FFT, GEMM and reduction services."""

    # The tarball that `make dist` writes, in the current directory.
    url = f"file://{os.getcwd()}/rankyard-0.1.0.tar.gz"
    manual_download = True

    license("BSD-3-Clause")

    version("0.1.0")

    # Kernels are compiled at run time for the GPU at hand, so there is no cuda_arch.
    variant("cuda", default=False, description="Build the CUDA back end")
    variant("nccl", default=False, when="+cuda", description="Communicate through NCCL where it helps")
    variant("fftw", default=True, description="FFTs on the CPU, through FFTW, which is GPL")
    variant("libxsmm", default=False, description="Faster batches of small matrices on the CPU")
    variant("fortran", default=True, description="Build the Fortran module")
    variant("static", default=True, description="Install static libraries beside the shared ones")

    depends_on("c", type="build")
    depends_on("fortran", type="build", when="+fortran")
    depends_on("pkgconfig", type="build")
    depends_on("mpi@3:")
    depends_on("hwloc@2.1:")
    depends_on("xxhash@0.8:")
    depends_on("jansson@2.11:")
    depends_on("openblas threads=openmp")
    depends_on("fftw@3.3.9: +openmp precision=float,double", when="+fftw")
    depends_on("libxsmm@1.16:1.17 +shared", when="+libxsmm")
    depends_on("cuda@12:13", when="+cuda")
    depends_on("nccl@2.22:", when="+nccl")

    def configure_args(self):
        mpi = self.spec["mpi"]
        args = [f"MPICC={mpi.mpicc}", "--without-cmocka"]
        if self.spec.satisfies("+fortran"):
            args.append(f"MPIFC={mpi.mpifc}")
        args += self.with_or_without("cuda", activation_value="prefix")
        args += self.with_or_without("fftw")
        args += self.with_or_without("libxsmm")
        args += self.enable_or_disable("fortran")
        args += self.enable_or_disable("static")
        return args
