"""Claims assembled at random from the whole vocabulary: the search never crashes, and its witnesses replay."""

import random

import pytest

from lemmata.checks import EFFORTS, Options, replay_entry
from lemmata.checks.engine.decide import decide
from lemmata.checks.engine.task import Task
from lemmata.checks.records.options import Effort
from lemmata.theorems import ClaimError, from_table, to_table
from tests.numerics.test_conformance import FAMILIES
from tests.numerics.test_float_paths import RANGES

TEXTS = [text.strip() for texts in FAMILIES.values() for text in texts.split(";")] + RANGES
TEXTS += ["min_norm(A, x, 1)", "min_norm(R.T, R.T @ x, inf, y)", "limit(s)", "converges(s)", "s[k+1] - s[k]"]
SORTS = {
    **dict.fromkeys("ab", ("real", "positive", "nonnegative")),
    **dict.fromkeys("xy", ("vector(n)", "vector(n)", "unit(n)", "simplex(n)")),
    **dict.fromkeys("ASPG", tuple(f"{sort}(n)" for sort in ("symmetric", "psd", "pd", "diagonal", "orthogonal"))),
    "A": ("matrix(n, n)",),
    "R": ("matrix(n, d)",),
    "k": ("natural", "integer"),
}
STEPS = ["A @ s[t] + y/(a + t)", "s[t]/2 + a*tanh(s[t])", "s[t] - a*s[t]/(abs(s[t]) + 1)", "s[t] - a*(G @ s[t] - y)"]


def random_claim(rng):
    def condition(signs):
        left, right = rng.sample(TEXTS, 2)
        bound = rng.choice(["1", "a", "3*n", f"norm({right})", f"50 + norm({right})"])
        shapes = [left, f"norm({left}) {rng.choice(signs)} {bound}", f"({left}) {rng.choice(signs)} {bound}"]
        return rng.choice([*shapes, shapes[1], f"({left}) == ({right})"])

    while True:
        table = {"id": "random", "then": condition(["<=", "<", "!=", ">="])}
        if rng.random() < 0.7:
            # Most random claims fall at once, before the later strategies have had a turn.
            table["then"] = f"1/(1 + norm({rng.choice(TEXTS)})) <= 1 + 1/(1 + norm({rng.choice(TEXTS)}))"
        table["given"] = [condition(["==", "==", "<=", ">"]) for _ in range(rng.choice([0, 1, 1, 2]))]
        words = " ".join([table["then"], *table["given"]])
        if "s[" in words or "(s)" in words:
            table["sequence"] = {"s": {"start": "x", "next": rng.choice(STEPS)}}
            words += f" x {table['sequence']['s']['next']}"
        used = "".join(c if c.isalnum() or c == "_" else " " for c in words).split()
        table["for"] = {name: rng.choice(sorts) for name, sorts in SORTS.items() if name in used}
        try:
            return from_table(table)
        except ClaimError:
            continue


@pytest.mark.parametrize("seed", range(40))
def test_the_search_ends_and_its_verdict_replays(seed, monkeypatch):
    monkeypatch.setitem(EFFORTS, "quick", Effort(3e8, 10, 3, 2, 21, 256, 2e8))
    claim = random_claim(random.Random(seed))
    decision = decide(Task(claim.statement, Options(seed, "quick")))
    replay = replay_entry({**decision.data(), "claim": to_table(claim)})
    assert replay.accepted is (None if decision.verdict == "unknown" else True), replay.reason
