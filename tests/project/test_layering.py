"""Imports point one way, and the trusted folders stand apart from the rest."""

import ast
import graphlib
import importlib
import inspect
import subprocess
import sys
from importlib.util import resolve_name

import pytest

import lemmata as lm
from tests.support.paths import ROOT

LAYERS = ["theorems", "numerics", "checks", "reports", "api"]
TRUSTED = [
    *("theorems/core", "theorems/operations", "theorems/classes"),
    *("numerics/evaluation", "numerics/exact", "checks/kernel"),
]
# Each imports only from those before it.
FOLDERS = {
    "numerics": ["evaluation", "exact", "convex", "approximate"],
    "checks": ["kernel", "records", "search", "provers", "explain", "engine", "execution", "studies", "experiments"],
}
KERNEL_FACES = [f"lemmata.checks.kernel{inner}" for inner in ("", ".proofs", ".gram")]
FLOAT_SOLVERS = ("cvxpy", "clarabel", "highspy", "scs", "osqp", "scipy.optimize")


def imports(path):
    """The full name of everything that a file imports, inside functions too."""
    folder, *inner = path.relative_to(ROOT).parent.parts
    package = ".".join(["lemmata", *([] if folder == "api" else [folder]), *inner])
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}" for alias in node.names)


def found_in(*folders):
    found = [(path, name) for folder in folders for path in (ROOT / folder).rglob("*.py") for name in imports(path)]
    assert found
    return found


def within(name, *packages):
    return any(name == package or name.startswith(f"{package}.") for package in packages)


def test_no_folder_is_imported_by_its_bare_name():
    """That would load a second copy of every class."""
    assert [pair for pair in found_in(*LAYERS, "tests", "benchmarks", "examples") if within(pair[1], *LAYERS)] == []


@pytest.mark.parametrize("layer", LAYERS[:-1])
def test_a_layer_imports_only_those_before_it(layer):
    allowed = [f"lemmata.{name}" for name in LAYERS[: LAYERS.index(layer) + 1]]
    assert [pair for pair in found_in(layer) if within(pair[1], "lemmata") and not within(pair[1], *allowed)] == []


def home_of(name):
    """The full name in the module that defines it, where a layer's `__init__` only passes it on."""
    package, _, last = name.rpartition(".")
    if package.removeprefix("lemmata.") not in LAYERS:
        return name
    return next(
        found
        for found in imports(ROOT / package.removeprefix("lemmata.") / "__init__.py")
        if found.endswith(f".{last}")
    )


@pytest.mark.parametrize("folder", TRUSTED)
def test_a_trusted_folder_imports_only_trusted_code(folder):
    allowed = [f"lemmata.{own.replace('/', '.')}" for own in TRUSTED]
    found = found_in(folder)
    assert [
        (path, name) for path, name in found if within(name, "lemmata") and not within(home_of(name), *allowed)
    ] == []
    assert [(path, name) for path, name in found if within(name, *FLOAT_SOLVERS)] == []


@pytest.mark.parametrize("layer", ["theorems", "numerics", "checks"])
def test_each_module_of_a_layer_lies_in_a_folder_for_its_job(layer):
    assert [path.name for path in (ROOT / layer).glob("*.py")] == ["__init__.py"]


def module_name(path):
    folder, *inner = path.relative_to(ROOT).with_suffix("").parts
    return ".".join(["lemmata", *([] if folder == "api" else [folder]), *inner]).removesuffix(".__init__")


SOURCES = {module_name(path): path for layer in LAYERS for path in (ROOT / layer).rglob("*.py")}


def module_of(name):
    """Of an imported name, which is a module or one of a module's members."""
    return name if name in SOURCES else name.rpartition(".")[0]


def test_no_imports_run_in_a_circle():
    """Those inside functions, and those for types alone, count too."""
    graph = {name: {*map(module_of, imports(path))} - {name} for name, path in SOURCES.items()}
    assert SOURCES.keys() <= set(graphlib.TopologicalSorter(graph).static_order())


@pytest.mark.parametrize("layer", FOLDERS)
def test_a_folder_imports_only_those_before_it(layer):
    folders = FOLDERS[layer]
    assert set(folders) == {path.parent.name for path in (ROOT / layer).glob("*/__init__.py")}
    for place, folder in enumerate(folders, 1):
        later = [f"lemmata.{layer}.{name}" for name in folders[place:]]
        assert [pair for pair in found_in(f"{layer}/{folder}") if within(pair[1], *later)] == []


OUTSIDE_THE_KERNEL = [name for name in SOURCES if not within(name, "lemmata.checks.kernel")]


def test_nothing_reaches_past_the_face_of_the_kernel():
    faces = {face: {name.rpartition(".")[2] for name in imports(SOURCES[face])} for face in KERNEL_FACES}
    for module in OUTSIDE_THE_KERNEL:
        for name in imports(SOURCES[module]):
            package, _, last = name.rpartition(".")
            assert not within(name, "lemmata.checks.kernel") or last in faces.get(package, ()), (module, name)


def test_nothing_subclasses_the_kernel_but_to_give_it_advice():
    """The kernel checks all that an `Advice` answers."""
    modules = [importlib.import_module(name) for name in OUTSIDE_THE_KERNEL if within(name, "lemmata.checks")]
    classes = [own for module in modules for _, own in inspect.getmembers(module, inspect.isclass)]
    outside = [own for own in classes if not within(own.__module__, "lemmata.checks.kernel")]
    bases = {base for own in outside for base in own.__mro__ if within(base.__module__, "lemmata.checks.kernel")}
    assert [base.__name__ for base in bases] == ["Advice"]


def loaded_by(folder, *arguments):
    """The output of a command, and the modules that it and its forked workers have loaded."""
    command = [sys.executable, "-X", "importtime", "-m", "lemmata", *arguments]
    run = subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8")
    return run.stdout, [line.split("|")[-1].strip() for line in run.stderr.splitlines()]


def test_replay_loads_no_search_and_no_float_solver(tmp_path):
    catalogue = lm.catalog()
    program = lm.check(catalogue["linf-weights-any-minimiser"], effort="quick")
    limit = lm.check(catalogue["precond-limit-printed"], effort="quick")
    assert program.certificate.keys() >= {"programs", "farkas"}
    proof = lm.check(catalogue["gradient-near-start"], effort="quick")
    assert "z3" in proof.trusts
    lm.write_report([program, limit, proof], tmp_path)
    out, modules = loaded_by(tmp_path, "replay", "results.json")
    assert "3 accepted" in out
    assert "z3" in modules
    assert [
        name for name in modules if within(name, *FLOAT_SOLVERS, "lemmata.checks.search", "lemmata.checks.provers")
    ] == []


def test_a_small_check_loads_nothing_heavy(tmp_path):
    out, modules = loaded_by(tmp_path, "check", "-e", "a > 0", "--for", "a: real")
    assert "violated" in out
    assert [
        name
        for name in modules
        if within(name, "cvxpy", "scipy", "jinja2", "diskcache", "hypothesis", "z3", "lemmata.checks.provers")
    ] == []


def test_help_loads_no_mathematics(tmp_path):
    out, modules = loaded_by(tmp_path, "--help")
    assert "replay" in out
    assert [name for name in modules if within(name, "numpy", "sympy", "rich", "lemmata.theorems")] == []
