"""Imports point one way, and the trusted folders stand apart from the rest."""

import ast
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
# What they may import besides: the texts of error messages, and two conversions that no replay calls.
ALSO_ALLOWED = []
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
    allowed = [*(f"lemmata.{own.replace('/', '.')}" for own in TRUSTED), *ALSO_ALLOWED]
    found = found_in(folder)
    assert [
        (path, name) for path, name in found if within(name, "lemmata") and not within(home_of(name), *allowed)
    ] == []
    assert [(path, name) for path, name in found if within(name, *FLOAT_SOLVERS)] == []


@pytest.mark.parametrize("layer", ["theorems", "numerics", "checks"])
def test_each_module_of_a_layer_lies_in_a_folder_for_its_job(layer):
    assert [path.name for path in (ROOT / layer).glob("*.py")] == ["__init__.py"]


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
