"""Usage: recipe_arguments.py RECIPE on|off CUDA_DIR

Runs the Spack recipe on a stand-in for Spack, with every variant on or off. Prints the version, then the
arguments for configure.
"""
import runpy
import sys
from types import SimpleNamespace

recipe, state, cuda_dir = sys.argv[1:]
variants, dependencies = set(), set()


def is_on(condition):
    assert condition[0] == "+" and condition[1:] in variants, f"{condition} is not a variant"
    return state == "on"


def depends_on(spec, when=None, type=None):
    if when is None or is_on(when):
        dependencies.add(spec.split()[0].split("@")[0])


class Spec:
    satisfies = staticmethod(is_on)

    def __getitem__(self, name):
        assert name in dependencies, f"{name} is not a dependency"
        return SimpleNamespace(mpicc="mpicc", mpifc="mpifort", prefix=cuda_dir)


class AutotoolsPackage:
    spec = Spec()

    def with_or_without(self, name, activation_value=None):
        if not is_on("+" + name):
            return [f"--without-{name}"]
        return [f"--with-{name}" + (f"={self.spec[name].prefix}" if activation_value else "")]

    def enable_or_disable(self, name):
        return [f"--{'enable' if is_on('+' + name) else 'disable'}-{name}"]


sys.modules["spack_repo.builtin.build_systems.autotools"] = SimpleNamespace(AutotoolsPackage=AutotoolsPackage)
sys.modules["spack.package"] = SimpleNamespace(
    depends_on=depends_on,
    license=lambda name: None,
    variant=lambda name, default, description, when=None: variants.add(name),
    version=print,
)
print(*runpy.run_path(recipe)["Rankyard"]().configure_args(), sep="\n")
