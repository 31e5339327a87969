import ast
import re
import sys
import textwrap
import tomllib
from importlib.metadata import packages_distributions

from iest_plugin import registration
from tests.paths import ROOT
from tests.subprocesses import get_loaded_modules

MODEL_LIBRARIES = {"allennlp", "torch", "transformers"}


def get_package_files():
    return [path for path in (ROOT / "iest_plugin").rglob("*.py") if "bundled" not in path.parts]


def normalize_distribution_name(requirement):
    return re.match(r"[\w.-]+", requirement)[0].lower().replace("_", "-")


def get_imported_packages(paths):
    packages = set()
    for path in paths:
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                packages.update(alias.name.partition(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                packages.add(node.module.partition(".")[0])
    return packages - sys.stdlib_module_names


def find_undeclared_packages(packages, extras=()):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    bundled = (ROOT / "build_support" / "bundled-wheels.txt").read_text().splitlines()
    requirements = [*project["dependencies"], *bundled]
    for extra in extras:
        requirements += project["optional-dependencies"][extra]
    declared = set(map(normalize_distribution_name, requirements))
    distributions = packages_distributions()
    return {
        package
        for package in packages - {"iest_plugin", "_iest_hook"}
        if not declared
        & set(map(normalize_distribution_name, distributions.get(package, [package])))
    }


def test_every_import_of_the_package_is_a_declared_dependency():
    packages = get_imported_packages(get_package_files())
    assert {"torch", "sklearn"} < packages
    assert not find_undeclared_packages(packages)


def test_every_import_of_the_development_code_is_a_declared_dependency():
    directories = {"benchmarks", "recipes", "tests"}
    paths = [path for name in directories for path in (ROOT / name).rglob("*.py")]
    packages = get_imported_packages(paths) - directories
    assert find_undeclared_packages(packages, ["dev", "bench"]) <= {"openvino"}  # See the Makefile.


def test_importing_the_package_loads_no_library():
    added_modules = get_loaded_modules("import iest_plugin") - get_loaded_modules("")
    packages = {name.partition(".")[0] for name in added_modules}
    assert packages - sys.stdlib_module_names <= {"iest_plugin", "_iest_hook"}


def test_modules_that_the_hook_imports_do_not_import_a_model_library():
    """Otherwise, importing one of them first would activate the plugin while it is incomplete."""
    names = [*registration.PATCH_MODULES, "compat.deferred_imports", "compat.registry"]
    code = "\n".join(f"import iest_plugin.{name}" for name in names)
    assert not get_loaded_modules(code) & MODEL_LIBRARIES


def test_every_module_can_be_imported_first():
    # A spawned worker imports `training.runs` before AllenNLP. After that, only this package's
    # modules are unloaded between imports, since a fresh process for each would take minutes.
    names = [
        ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")
        for path in get_package_files()
    ]
    get_loaded_modules(
        textwrap.dedent(f"""
            import importlib, sys
            import iest_plugin.training.runs
            from allennlp.common import Registrable
            from allennlp.models import Model

            Model.by_name("emotion_classifier")
            Registrable.register = classmethod(lambda *args, **kwargs: lambda cls: cls)
            for name in {names}:
                for loaded in [key for key in sys.modules if key.startswith("iest_plugin")]:
                    del sys.modules[loaded]
                importlib.import_module(name)
        """)
    )
