"""A proof is pruned by the same kernel that checks it."""

import pytest

from lemmata.checks.kernel.proofs import Kernel, RefusalError
from lemmata.checks.provers.core import goals
from lemmata.checks.provers.core.certificate_writer import certificate
from lemmata.checks.provers.core.samples import Samples
from lemmata.checks.records.hints import Hints
from lemmata.checks.search.admissible_instances import Admitted
from lemmata.numerics import Budget
from lemmata.theorems import read_statement, term_reader
from tests.support.certificates import check_proof

STATEMENT = read_statement(
    {"for": {"x": "vector(n)", "a": "real", "b": "real"}, "given": ["a > 0", "b > a"], "then": "max(x) == max(x)"}
)


def choosing():
    """A scope with both hypotheses, and then a law's step that chooses an index and cites them."""
    kernel = Kernel(STATEMENT, 0, Budget(1e9), 1e8)
    scope = goals.empty_scope(kernel, Samples(kernel, Admitted()), Hints())
    for hypothesis in STATEMENT.given:
        scope.add(scope.step("given", hypothesis))
    assert scope.law("at_max", x=term_reader(STATEMENT, {})("x"))
    last = scope.facts[-1]
    return scope, last if last.step.rule == "law" else last.step.cites[0]


def test_the_search_cannot_choose_a_variable_twice():
    scope, choice = choosing()
    with pytest.raises(RefusalError, match="is not a new variable"):
        scope.kernel.accept(choice.step)


def test_a_step_that_chooses_a_variable_is_pruned():
    scope, choice = choosing()
    assert len(choice.step.cites) == 2
    proof = certificate(scope.session, choice)
    assert [step["rule"] for step in proof["steps"]] == ["law"]
    assert proof["for"] == {"i": "natural"}
    proof["steps"].append({"claim": "max(x) == max(x)", "rule": "plain"})
    assert len(check_proof(STATEMENT, proof).grounds.facts) == 2
