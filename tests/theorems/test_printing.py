"""A result stores its claim as text, so the text of every term must read back to that very term."""

import contextlib
import operator
import os
import random

import lemmata as lm
from lemmata.theorems import OPERATIONS, Apply, apply, from_table, over, term_reader, walk

THOROUGH = os.environ.get("LEMMATA_THOROUGH") == "1"

FOR = {"a": "real", "T": "natural", "lambda": "positive", "x": "vector(d)", "y": "vector(2)", "A": "matrix(d, d)"}
FOR |= {"f": "convex(d)", "C": "indicator(d)", "g": "sequence(vector(d))", "i": "uniform(d)"}
TABLE = {"for": FOR, "let": {"w": "a + 1", "c": "x > 0", "h(u)": "2*u"}, "then": "w > 0"}
TABLE |= {"sequence": {"z": {"start": "a", "next": "z[t]/2"}}}
LEAVES = [*FOR, "d", "w", "c", "h(a)", "z", "0", "2", "0.5", "1e-9", "pi", "inf", "'fro'", "a > 0", "[1, a]", "x[1:]"]
LEAVES += ["argmin(f)", "min_norm(A, x)", "block([[A, x], [x.T, a]])", "eventually(z[k] > 0 for k in range(0, inf))"]
# These are parts of another operation's syntax, or are used only inside the engine.
NOT_TYPED = {"slice", "row", "open", "assuming", "magnitude", "defined", "nuc"}


def random_terms(rng, read, count):
    """Operations are tried on random operands, and those that fit are kept."""
    terms, ops = [*map(read, LEAVES)], sorted(OPERATIONS.keys() - NOT_TYPED)

    def operand():
        return rng.choice(terms[: len(LEAVES)] if rng.random() < 0.5 else terms)

    def loop():
        # The hint may be a name that the body uses.
        word, hint = rng.choice(["sum", "max", "all", "array"]), rng.choice(["j", "a", "T", "sum", "w", "pi"])
        combine = rng.choice([operator.add, operator.pow, operator.lt, operator.getitem])
        return over(word, hint, read("0"), operand(), lambda j: combine(operand(), j))

    def attempt(op):
        if op == "loop":
            return loop()
        if op in ("index", "step", "input"):
            return operand()[tuple(operand() for _ in range(rng.choice([1, 1, 2])))]
        if op == "slicing":
            return operand()[operand() : rng.choice([operand(), None])]
        most = len(OPERATIONS[op].operands.split())
        return apply(op, *(operand() for _ in range(rng.randint(min(most, 1), most))))

    for _ in range(count):
        op = rng.choice([*ops, *["if", "loop", "slicing", "mul", "neg", "pow", "lt", "and", "not"] * 4])
        for _ in range(200):
            with contextlib.suppress(lm.ClaimError):
                if (term := attempt(op)).depth < 9:
                    terms.append(term)
                    break
    return terms


def test_a_term_reads_back_from_its_text():
    read = term_reader(from_table({"id": "c", **TABLE}).statement, {})
    terms = random_terms(random.Random(0), read, 25_000 if THOROUGH else 3_000)
    assert [str(term) for term in terms if read(str(term)) is not term] == []
    assert OPERATIONS.keys() - {node.op for node in walk(*terms) if isinstance(node, Apply)} <= NOT_TYPED
