"""A misspelt operation is an error, and not a test that is quietly false.

Building a term checks the name. Looking at one does not, to save time, so the source is searched for such names. The
search knows them by a convention: a parameter or attribute that holds one is called `op`, and several are `ops`.
"""

import ast
import importlib

import pytest

import lemmata as lm
from lemmata.theorems import OPERATIONS, apply, number, over
from lemmata.theorems.core.errors import UnknownOperationError
from lemmata.theorems.core.terms import DEFINITIONS, LOOP_TYPES
from tests.support.paths import ROOT

KNOWN = OPERATIONS.keys() | LOOP_TYPES.keys()
# Its `op` is an operator of SMT-LIB.
FOREIGN = {("lemmata.checks.kernel.proofs.smt", "_applied")}


def is_op(node):
    match node:
        case ast.Attribute(attr="op") | ast.Name(id="op"):
            return True
        case ast.IfExp():
            return is_op(node.body) or is_op(node.orelse)
    return False


def op_positions(tree):
    """For each function, the slice of a call's arguments that name operations."""
    found = {}
    for function in (node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)):
        names = [parameter.arg for parameter in function.args.args if parameter.arg != "self"]
        if "op" in names:
            found[function.name] = slice(names.index("op"), names.index("op") + 1)
        elif function.args.vararg and function.args.vararg.arg == "ops":
            found[function.name] = slice(len(names), None)
        else:
            found.setdefault(function.name, slice(0))
    return found


def places(tree, positions):
    """Each expression that stands for operations, or for a table with them as keys, and whether it builds a term."""
    for node in ast.walk(tree):
        match node:
            case ast.Compare(left=left, comparators=[right]) if is_op(left) or is_op(right):
                yield (right if is_op(left) else left), False
            case ast.Match(subject=subject) if is_op(subject):
                patterns = (pattern for case in node.cases for pattern in ast.walk(case.pattern))
                yield from ((pattern.value, False) for pattern in patterns if isinstance(pattern, ast.MatchValue))
            case ast.MatchClass() if "op" in node.kwd_attrs:
                patterns = ast.walk(node.kwd_patterns[node.kwd_attrs.index("op")])
                yield from ((pattern.value, False) for pattern in patterns if isinstance(pattern, ast.MatchValue))
            case ast.Subscript(value=table, slice=key) if is_op(key):
                yield table, False
            case ast.Call(func=ast.Attribute(value=table, attr="get"), args=[key, *_]) if is_op(key):
                yield table, False
            case ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name)) if name in positions:
                yield from ((argument, name == "apply") for argument in node.args[positions[name]])


def strings_of(value):
    if isinstance(value, str):
        return [value]
    is_table = isinstance(value, dict | tuple | list | set | frozenset)
    return [item for item in value if isinstance(item, str)] if is_table else []


def bindings(function):
    """The expressions that each local name is assigned, or loops over."""
    found = {}
    for node in ast.walk(function):
        match node:
            case ast.Assign(targets=[ast.Name(id=name)], value=value):
                found.setdefault(name, []).append(value)
            case (
                ast.For(target=ast.Name(id=name), iter=value) | ast.comprehension(target=ast.Name(id=name), iter=value)
            ):
                found.setdefault(name, []).append(value)
    return found


def spelt(node, local, namespace):
    """The names that an expression can be seen to hold."""
    match node:
        case ast.Constant(value=str() as name):
            return [name]
        case ast.Name(id=name) if name in local:
            others = {key: values for key, values in local.items() if key != name}
            return [found for value in local[name] for found in spelt(value, others, namespace)]
        case ast.Name(id=name):
            return [] if namespace.get(name) is DEFINITIONS else strings_of(namespace.get(name))
        case ast.Tuple(elts=parts) | ast.List(elts=parts) | ast.Set(elts=parts):
            pass
        case ast.Dict():
            parts = [key or value for key, value in zip(node.keys, node.values, strict=True)]
        case ast.Starred():
            parts = [node.value]
        case ast.IfExp():
            parts = [node.body, node.orelse]
        case ast.BinOp(op=ast.BitOr()):
            parts = [node.left, node.right]
        case _:
            parts = []
    return [name for part in parts for name in spelt(part, local, namespace)]


def mentions(tree, namespace, positions):
    """The line and the name of each operation in a module, and whether a term is built of it there."""
    members = [inner for node in tree.body for inner in (node.body if isinstance(node, ast.ClassDef) else [node])]
    for member in members:
        local = bindings(member)
        for node, builds in places(member, positions):
            yield from ((node.lineno, name, builds) for name in spelt(node, local, namespace))


def misspelt(found):
    return [(line, name) for line, name, builds in found if name not in KNOWN and not (builds and name in DEFINITIONS)]


def strays(value):
    """The other keys of a table whose keys are mostly operations, however it is read."""
    names = set(strings_of(value)) - {"over"}  # the evaluator keeps its one rule for loops under that key
    is_of_operations = len(names & KNOWN) >= 3 * len(names - KNOWN) and isinstance(value, dict)
    return sorted(names - KNOWN) if is_of_operations else []


def test_every_operation_in_the_source_exists():
    paths = [path for layer in ("theorems", "numerics", "checks", "reports") for path in (ROOT / layer).rglob("*.py")]
    modules = {".".join(["lemmata", *path.relative_to(ROOT).with_suffix("").parts]): path for path in paths}
    trees = {name: ast.parse(path.read_text(encoding="utf-8")) for name, path in modules.items()}
    own = {module: op_positions(tree) for module, tree in trees.items()}
    shared = {name: at for found in own.values() for name, at in found.items() if at != slice(0) and name[0] != "_"}
    wrong, count = [], 0
    for module, tree in trees.items():
        namespace = vars(importlib.import_module(module.removesuffix(".__init__")))
        positions = shared | {name: at for name, at in own[module].items() if (module, name) not in FOREIGN}
        found = list(mentions(tree, namespace, positions))
        count += len(found)
        wrong += [(module, *place) for place in misspelt(found)]
        wrong += [(module, name, key) for name, value in namespace.items() for key in strays(value)]
    assert wrong == []
    assert count > 2000


@pytest.mark.parametrize(
    "code",
    [
        'is_apply(t, "exp", "sqr")',
        'is_apply(t, *("exp", "sqr"))',
        "is_apply(t, *ROOTS)",
        'apply("sqr" if c else "exp", t)',
        '[apply(name, t) for name in ("exp", "sqr")]',
        't.op == "sqr"',
        '"sqr" != t.op',
        't.op in ("exp", "sqr")',
        "op not in ROOTS",
        'match t.op:\n case "exp" | "sqr": pass',
        'match t:\n case Apply(op="sqr"): pass',
        '{"exp": 1, "sqr": 2}[t.op]',
        "RULES.get(t.op)",
        'def f(t):\n table = {"sqr": 1}\n return table[t.op]',
        'def has(t, *ops): pass\nhas(t, "sqr")',
    ],
)
def test_the_search_finds_a_slip(code):
    tree = ast.parse(code)
    positions = {"is_apply": slice(1, None), "apply": slice(1)} | op_positions(tree)
    found = mentions(tree, {"ROOTS": ("sqr",), "RULES": {"exp": 1, "sqr": 2}}, positions)
    assert [name for _, name in misspelt(found)] == ["sqr"]


def test_the_search_finds_a_stray_key():
    assert strays(dict.fromkeys(("exp", "log", "sin", "sqr"))) == ["sqr"]


def test_a_defined_word_can_be_applied_but_is_no_node_to_look_for():
    tree = ast.parse('apply("logsumexp", t)\nis_apply(t, "logsumexp")')
    assert misspelt(mentions(tree, {}, {"is_apply": slice(1, None), "apply": slice(1)})) == [(2, "logsumexp")]


def test_building_a_misspelt_operation_is_an_error_that_is_not_taken_for_bad_input():
    with pytest.raises(UnknownOperationError, match=r"no operation `sqr`\. Did you mean `sqrt`"):
        apply("sqr", 2)
    with pytest.raises(UnknownOperationError, match="no operation `summ`"):
        over("summ", "j", number(0), number(2), lambda j: j)
    assert not issubclass(UnknownOperationError, (lm.ClaimError, ValueError, LookupError))
