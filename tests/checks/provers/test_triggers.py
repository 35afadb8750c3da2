"""Patterns, the triggers of laws, and that a law is added as data alone."""

import ast
import tomllib
from importlib.resources import files
from pathlib import Path

import pytest

from lemmata.checks.kernel.proofs import laws
from lemmata.checks.provers.core.goal_parts import atoms_of, letters_of, outside_loops
from lemmata.checks.provers.core.prove import Prover
from lemmata.checks.provers.tactics.matching import TermIndex, match
from lemmata.checks.provers.tactics.triggers import InPlay, Stage, Triggered, fire, laws_at, read_trigger
from lemmata.checks.records.hints import Hints
from lemmata.checks.search.admissible_instances import Admitted
from lemmata.theorems import read_statement, term_reader

WORK = 3e8
SORTS = {
    **dict.fromkeys("abcpq", "real"),
    **dict.fromkeys("xyu", "vector(n)"),
    **{"k": "natural", "z": "vector(d)", "A": "matrix(n, d)", "M": "matrix(n, n)"},
}
read = term_reader(read_statement({"then": "0 == 0"}), SORTS)


def prover(statement):
    return Prover(statement, Hints(), lambda _: Admitted(), WORK)


def scope_of(statement):
    return prover(statement)._scope(statement.then, 0, WORK)


@pytest.fixture
def add_law(monkeypatch):
    """As if the text stood at the end of laws.toml."""

    def forget():
        laws.law.cache_clear()
        laws_at.cache_clear()

    def add(text):
        table = laws.table() | tomllib.loads(text)
        monkeypatch.setattr(laws, "table", lambda: table)
        forget()

    yield add
    forget()


@pytest.mark.parametrize(
    ("pattern", "term", "bound"),
    [
        ("log(a*b)", "log((p + 1)*q)", {"a": "p + 1", "b": "q"}),
        ("a**k", "p**(k + 1)", {"a": "p", "k": "k + 1"}),
        ("norm(x - y)", "norm(A.T @ u - z)", {"x": "A.T @ u", "y": "z", "n": "d"}),
        ("a*a", "(p + q)*(p + q)", {"a": "p + q"}),
        ("sum(x[j] for j in range(0, k))", "sum(y[i] for i in range(0, 2))", {"x": "y", "n": "n", "k": "2"}),
        ("a*a", "p*q", None),
        ("a**k", "p**q", None),
        ("a*b", "p*x", None),
        ("norm(x)", "norm(M)", None),
        ("norm(M)", "norm(A)", None),
        ("norm(A)", 'norm(A, "fro")', None),
        ("2*a", "3*a", None),
    ],
)
def test_a_match_respects_kinds_shapes_and_repeated_variables(pattern, term, bound):
    found = match(read(pattern), read(term), {})
    assert (found and {name: str(value) for name, value in found.items()}) == bound


def test_the_index_offers_only_terms_with_the_head_of_the_pattern():
    index = TermIndex(map(read, ["exp(p)", "log(p)", "M @ x", "exp(q)", "exp(p)", "A"]))
    assert [str(term) for term in index.candidates(read("exp(a)"))] == ["exp(p)", "exp(q)"]
    assert [str(term) for term in index.candidates(read("y"))] == ["M @ x"]


def instances(trigger, goal, *, wide=False, most=None):
    """The values of a and b that a trigger asks for. The statement is no law, so nothing is sent to the kernel."""
    statement = read_statement({"for": {"a": "real", "b": "real"}, "then": "a*b == b*a"})
    scope = scope_of(read_statement({"for": dict.fromkeys("pqc", "real"), "given": "p > 0", "then": goal}))
    asked = []
    scope.law = lambda name, depth, values, **_: asked.append(f"{values['a']}, {values['b']}")
    goal = scope.kernel.statement.then
    play = InPlay(TermIndex(outside_loops(goal)), atoms_of(scope.algebra, goal), wide)
    fire(scope, [Triggered("lemma any", lambda: statement, (read_trigger(trigger, read),), most or {})], play)
    return asked


PAIR = ["sin(a)", "sin(b)"]


@pytest.mark.parametrize(
    ("trigger", "narrow", "wide"),
    [
        ({"on": PAIR}, ["p, q", "q, p"], None),
        ({"on": PAIR, "unordered": True}, ["p, q"], None),
        ({"on": PAIR, "wide": True}, [], ["p, q", "q, p"]),
        ({"on": PAIR, "when": "a > 0"}, ["p, q"], None),
        ({"on": PAIR, "unless": "a > 0"}, ["q, p"], None),
        ({"on": [*PAIR, "cos(a + 2*b)"]}, ["q, p"], None),
        ({"on": PAIR, "near": "cos(a + 2*b)"}, ["q, p"], ["p, q", "q, p"]),
        ({"on": "sin(a) | cos(a)", "with": {"b": "a/2"}, "when": "a == p"}, ["p, p/2"], None),
        ({"on": "sin(a) | cos(a + c)", "with": {"b": "0"}}, ["p, 0", "q, 0", "p + q, 0"], None),
    ],
)
def test_a_trigger_picks_instances_of_any_statement(trigger, narrow, wide):
    goal = "sin(p) + sin(q) + cos(p + q + p) <= c"
    assert instances(trigger, goal) == narrow
    assert instances(trigger, goal, wide=True) == (wide or narrow)


def test_a_limit_keeps_the_shortest_instances():
    trigger = {"on": "sin(a)", "near": "a", "with": {"b": "0"}}
    assert instances(trigger, "sin(p + q) + sin(q) <= c", most={"narrow": 1}) == ["q, 0"]


@pytest.mark.parametrize("stage", Stage)
def test_a_trigger_gives_each_variable_of_its_law_a_value(stage):
    assert laws_at(stage)
    for law in laws_at(stage):
        variables = law.statement().variables
        for trigger in law.triggers:
            each = (frozenset.intersection(*(pattern.free for pattern in own)) for own in trigger.sought)
            bound = frozenset().union(*each)
            assert variables.keys() <= bound | trigger.values.keys(), law.name
            others = (*trigger.present, *trigger.near, *trigger.when, *trigger.unless, *trigger.values.values())
            assert all(term.free <= bound for term in others), law.name
            assert all(len(x.shape) == len(variables[name].shape) for name, x in trigger.values.items()), law.name


def fires_on_itself(name):
    """Whether a trigger adds an instance when the terms in play are those of the law."""
    statement = laws.law(name)
    for stage in laws.table()[name].get("triggers", {}):
        scope = scope_of(statement)
        terms = list(outside_loops(statement.then, *statement.given))
        atoms = atoms_of(scope.algebra, statement.then) | letters_of(scope.algebra, statement.then)
        own = [law for law in laws_at(Stage(stage)) if law.name == name]
        if fire(scope, own, InPlay(TermIndex(terms), atoms, wide=True)):
            return True
    return False


@pytest.mark.parametrize("name", laws.law_names())
def test_a_law_fires_on_its_own_conclusion_or_is_applied_by_a_tactic(name):
    entry = laws.table()[name]
    assert fires_on_itself(name) if "triggers" in entry else entry["tactics"]


def test_a_law_lists_just_the_tactics_that_name_it():
    named = set()
    for path in Path(str(files("lemmata.checks.provers"))).rglob("*.py"):
        for call in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(call, ast.Call) and getattr(call.func, "attr", "") == "law":
                texts = (node.value for node in ast.walk(call.args[0]) if isinstance(node, ast.Constant))
                named |= {(text, path.stem) for text in texts if text in laws.law_names()}
    assert named == {(name, module) for name in laws.law_names() for module in laws.table()[name].get("tactics", [])}


NEW_LAW = """
[determinant_bound]
says = "since no singular value exceeds the norm"
then = "abs(det(M)) <= norm(M)**n"
"""


def test_a_law_that_is_only_data_proves_a_new_claim(add_law):
    sorts = {"B": "matrix(d, d)", "C": "matrix(d, d)"}
    statement = read_statement({"for": sorts, "then": "det(B - C) <= norm(B - C)**d"})
    add_law(NEW_LAW)
    assert prover(statement).prove() is None
    add_law(NEW_LAW + 'triggers.matrices = [{ on = "det(M)" }]')
    steps = prover(statement).prove().certificate["steps"]
    assert [step["with"] for step in steps if step.get("name") == "determinant_bound"] == [{"M": "B - C"}]


@pytest.mark.parametrize("trigger", ['on = "det(x)"', 'on = "det(M)", wilde = true'])
def test_a_bad_trigger_is_reported_by_the_provers_and_not_read_by_the_kernel(add_law, trigger):
    add_law(NEW_LAW + f"triggers.matrices = [{{ {trigger} }}]")
    assert str(laws.law("determinant_bound").then) == "abs(det(M)) <= norm(M)**n"
    with pytest.raises(ValueError, match="a trigger of the law `determinant_bound`"):
        laws_at(Stage.MATRICES)
