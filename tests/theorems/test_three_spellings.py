"""One random claim in TOML, in Python and in native sympy, each held against a plain evaluation in Fractions.

A claim is a tree of tuples. The evaluation uses nothing of lemmata's. LEMMATA_THOROUGH=1 takes far more claims.
"""

import math
import operator
import os
import random
from decimal import Decimal
from fractions import Fraction

import pytest
import sympy
import tomli_w

import lemmata as lm

THOROUGH = os.environ.get("LEMMATA_THOROUGH") == "1"

SIGNS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, "==": operator.eq, "!=": operator.ne}
ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}
# The sort, a hypothesis against 0, the same as sympy's assumptions, and the test of a value.
RANGES = [
    ("real", None, {"real": True}, lambda x: True),
    ("real", None, {}, lambda x: True),
    ("positive", None, {"positive": True}, lambda x: x > 0),
    ("nonnegative", None, {"negative": False}, lambda x: x >= 0),
    ("real", "<", {"negative": True}, lambda x: x < 0),
    ("real", "<=", {"positive": False}, lambda x: x <= 0),
    ("real", "!=", {"zero": False}, lambda x: x != 0),
]
REALS, COUNT = ("a", "ϕ"), "n"
EDGES = [Fraction(x) for x in ("0", "0", "1", "-1", "4", "-4", "1/4", "-1/4", "9/4", "1e-400")]
CONSTANTS = ["0", "1", "2", "-1", "0.25", "0.1", "1e-400"]


class Trees:
    def __init__(self, rng):
        self.rng = rng

    def leaf(self, indices=()):
        if self.rng.random() < 0.3:
            return ("number", self.rng.choice(CONSTANTS))
        return ("name", self.rng.choice([*REALS, *REALS, COUNT, *indices, *indices]))

    def number(self, depth, indices=()):
        rng = self.rng

        def part():
            return self.number(depth - 1, indices)

        if depth <= 0:
            return self.leaf(indices)
        index = f"j{len(indices)}"
        return rng.choice(
            [
                lambda: self.leaf(indices),
                lambda: (rng.choice("+-*"), part(), part()),
                lambda: ("/", part(), part()),
                lambda: ("sqrt", part()),
                lambda: (rng.choice(["abs", "floor"]), part()),
                lambda: (rng.choice(["min", "max"]), part(), part()),
                lambda: ("power", part(), rng.choice([2, 3, -1, -2])),
                lambda: ("growth", rng.choice([Fraction(1, 3), 1 - Fraction(1, 10**17)])),
                lambda: ("if", self.condition(depth - 1, indices), part(), part()),
                lambda: ("loop", rng.choice(["sum", "prod"]), index, self.number(depth - 1, (*indices, index))),
                lambda: ("length",),
                lambda: ("dot", self.vector(depth - 1, indices), self.vector(0, indices)),
            ]
        )()

    def vector(self, depth, indices):
        rng = self.rng
        if depth <= 0 and rng.random() < 0.6:
            return ("vector", self.leaf(indices), self.leaf(indices))
        pair = [("vector", self.leaf(indices), self.leaf(indices)) for _ in range(2)]
        if rng.random() < 0.5:
            return ("combined", rng.choice(["sum", "prod", "min", "max"]), *pair)
        return ("kept", rng.choice(["all", "any"]), *pair)

    def condition(self, depth, indices=()):
        rng = self.rng
        sign, choice = rng.choice(list(SIGNS)), rng.random()
        if depth <= 0 or choice < 0.4:
            return (sign, self.number(depth, indices), self.number(depth - 1, indices))
        if choice < 0.5:
            return ("not", self.condition(depth - 1, indices))
        if choice < 0.75:
            return (rng.choice(["and", "or"]), self.condition(depth - 1, indices), self.condition(depth - 1, indices))
        # A guard, and then what it guards.
        x, zero = self.number(depth - 1, indices), ("number", "0")
        guard, partial = rng.choice([(("<", x, zero), ("sqrt", x)), (("==", x, zero), ("/", ("number", "1"), x))])
        guarded = (sign, partial, self.leaf(indices))
        return ("or", guard, guarded) if rng.random() < 0.5 else ("and", ("not", guard), guarded)


class NoValueError(Exception):
    pass


class IrrationalError(Exception):
    pass


def plain(tree, at):
    """Left to right, and only as far as needed."""

    def value(part):
        return plain(part, at)

    match tree:
        case ("number", text):
            return Fraction(text)
        case ("name", name):
            return at[name]
        case ("/", top, bottom):
            top, bottom = value(top), value(bottom)
            if bottom == 0:
                raise NoValueError
            return top / bottom
        case ("sqrt", x):
            if (x := value(x)) < 0:
                raise NoValueError
            if (root := Fraction(math.isqrt(x.numerator), math.isqrt(x.denominator))) ** 2 != x:
                raise IrrationalError
            return root
        case ("abs", x):
            return abs(value(x))
        case ("floor", x):
            return Fraction(math.floor(value(x)))
        case ("min" | "max" as word, x, y):
            return {"min": min, "max": max}[word](value(x), value(y))
        case ("power", x, exponent):
            if (x := value(x)) == 0 and exponent < 0:
                raise NoValueError
            return x**exponent
        case ("growth", base):
            return base ** int(at[COUNT])
        case ("if", test, chosen, otherwise):
            return value(chosen) if value(test) else value(otherwise)
        case ("loop", word, index, body):
            items = [plain(body, at | {index: Fraction(j)}) for j in range(int(at[COUNT]) + 1)]
            return sum(items) if word == "sum" else math.prod(items)
        case ("length",):
            return at[COUNT] + 1
        case ("vector", *entries):
            return [*map(value, entries)]
        case ("combined", word, u, v):
            combine = {"sum": operator.add, "prod": operator.mul, "min": min, "max": max}[word]
            return [*map(combine, value(u), value(v), strict=True)]
        case ("kept", word, u, v):
            positive = [min(value(w)) > 0 for w in (u, v)]
            return value(u) if {"all": all, "any": any}[word](positive) else [Fraction(0)] * 2
        case ("dot", u, v):
            return sum(map(operator.mul, value(u), value(v), strict=True))
        case ("not", p):
            return not value(p)
        case ("and", p, q):
            return value(p) and value(q)
        case ("or", p, q):
            return value(p) or value(q)
        case (sign, x, y):
            return (SIGNS | ARITHMETIC)[sign](value(x), value(y))


def in_toml(tree, rng):
    def text(part):
        return f"({in_toml(part, rng)})"

    match tree:
        case ("number" | "name", typed):
            return typed
        case ("sqrt" | "abs" | "floor" | "min" | "max" as word, *parts):
            return f"{word}({', '.join(map(text, parts))})"
        case ("power", x, exponent):
            raised = str(exponent).translate(str.maketrans("-123", "⁻¹²³"))
            return text(x) + rng.choice([raised, f"^{exponent}", f"**({exponent})"])
        case ("growth", base):
            return f"({base})^{COUNT}"
        case ("if", test, chosen, otherwise):
            return f"{text(chosen)} if {text(test)} else {text(otherwise)}"
        case ("loop", word, index, body):
            return f"{word}({text(body)} for {index} in range({COUNT} + 1))"
        case ("length",):
            return "sum(p)"
        case ("vector", x, y):
            return f"[{text(x)}, {text(y)}]"
        case ("combined", word, u, v):
            return f"{word}([{text(u)}, {text(v)}][i] for i in range(2))"
        case ("kept", word, u, v):
            return f"where({word}([{text(u)} > 0, {text(v)} > 0]), {text(u)}, 0)"
        case ("dot", u, v):
            return f"{text(u)} @ {text(v)}"
        case ("not", p):
            return f"not {text(p)}"
        case (sign, x, y):
            typeset = {"<=": "≤", "!=": "≠", "-": "−", "*": "·", "/": "÷"}.get(sign, sign)
            return f"{text(x)} {rng.choice([sign, typeset])} {text(y)}"


def in_python(tree, names):
    def term(part):
        return in_python(part, names)

    match tree:
        case ("number", text):
            return lm.array(Decimal(text) if "e" in text else float(text))
        case ("name", name):
            return names[name]
        case ("sqrt" | "abs" | "floor" | "min" | "max" as word, *parts):
            return getattr(lm, word)(*map(term, parts))
        case ("power", x, exponent):
            return term(x) ** exponent
        case ("growth", base):
            return base ** names[COUNT]
        case ("if", *parts):
            return lm.ifelse(*map(term, parts))
        case ("loop", word, index, body):
            return getattr(lm, word)(lambda j: in_python(body, names | {index: j}), names[COUNT] + 1)
        case ("length",):
            return lm.sum(names["p"])
        case ("vector", *entries):
            return lm.array([*map(term, entries)])
        case ("combined", word, *vectors):
            return getattr(lm, word)(term(w) for w in vectors)
        case ("kept", word, u, v):
            return lm.where(getattr(lm, word)([term(u) > 0, term(v) > 0]), term(u), 0)
        case ("not", p):
            return ~term(p)
        case (sign, x, y):
            own = {"dot": operator.matmul, "and": operator.and_, "or": operator.or_, "==": lm.eq, "!=": lm.ne}
            return (SIGNS | ARITHMETIC | own)[sign](term(x), term(y))


def in_sympy(tree, names):
    def native(part):
        return in_sympy(part, names)

    words = {"abs": sympy.Abs, "floor": sympy.floor, "min": sympy.Min, "max": sympy.Max}
    words |= {"and": sympy.And, "or": sympy.Or, "not": sympy.Not, "==": sympy.Eq, "!=": sympy.Ne}
    match tree:
        case ("number", text):
            # sympy would round any arithmetic on a Float, so only a comparison gets one.
            return sympy.Rational(text)
        case ("<" | ">" as sign, x, ("number", text)):
            return SIGNS[sign](native(x), sympy.Float(text) if "e" in text else sympy.Rational(text))
        case ("name", name):
            return names[name]
        case ("sqrt", x):
            # Otherwise sqrt(a*b**2) arrives as sqrt(a)*abs(b), which has no value at a = -1, b = 0.
            return sympy.sqrt(native(x), evaluate=native(x).is_number)
        case ("power", x, exponent):
            return native(x) ** exponent
        case ("growth", base):
            return base ** names[COUNT]
        case ("if", test, chosen, otherwise):
            return sympy.Piecewise((native(chosen), native(test)), (native(otherwise), True))
        case ("loop", word, index, body):
            j = sympy.Symbol(index, integer=True)
            loop = sympy.Sum if word == "sum" else sympy.Product
            return loop(in_sympy(body, names | {index: j}), (j, 0, names[COUNT]))
        case ("length",):
            return sympy.Trace(names["p"].T * names["p"])
        case ("vector", *entries):
            return [*map(native, entries)]
        case ("combined", word, u, v):
            return [*map((words | {"sum": sympy.Add, "prod": sympy.Mul})[word], native(u), native(v), strict=True)]
        case ("kept", word, u, v):
            test = words["and" if word == "all" else "or"](*(sympy.And(*(x > 0 for x in native(w))) for w in (u, v)))
            return [sympy.Piecewise((x, test), (0, True)) for x in native(u)]
        case ("dot", u, v):
            return sympy.Add(*map(operator.mul, native(u), native(v), strict=True))
        case (word, *parts):
            return (SIGNS | ARITHMETIC | words)[word](*map(native, parts))


def toml_claim(given, then, ranges, rng):
    table = {
        "id": "c",
        "given": [f"{x} {sign} 0" for x, (_, sign, *_) in ranges.items() if sign] + [in_toml(p, rng) for p in given],
        "then": in_toml(then, rng),
        "for": {x: sort for x, (sort, *_) in ranges.items()} | {COUNT: "natural", "p": f"vector({COUNT} + 1)"},
    }
    return lm.loads(tomli_w.dumps({"claim": table}))[0]


def python_claim(given, then, ranges):
    names = {x: getattr(lm, sort)(x) for x, (sort, *_) in ranges.items()} | {COUNT: lm.natural(COUNT)}
    names["p"] = lm.vector("p", names[COUNT] + 1)
    signs = [(sign, ("name", x), ("number", "0")) for x, (_, sign, *_) in ranges.items() if sign]
    hypotheses = [in_python(p, names) for p in (*signs, *given)]
    return lm.Claim("c", given=hypotheses, then=in_python(then, names), variables=[*names.values()])


def sympy_claim(given, then, ranges):
    """None where sympy has decided a condition by itself, or has left the real numbers."""
    names = {x: sympy.Symbol(x, **assumptions) for x, (_, _, assumptions, _) in ranges.items()}
    names[COUNT] = sympy.Symbol(COUNT, integer=True, nonnegative=True)
    names["p"] = sympy.MatrixSymbol("p", names[COUNT] + 1, 1)
    try:
        *hypotheses, conclusion = conditions = [in_sympy(p, names) for p in (*given, then)]
    except TypeError, ValueError, NotImplementedError:
        return None
    unreal = (sympy.I, sympy.zoo, sympy.nan, sympy.oo, sympy.re, sympy.im, sympy.conjugate)
    if any(p in (sympy.true, sympy.false) or p.has(*unreal) for p in conditions):
        return None
    return lm.Claim("c", given=hypotheses, then=conclusion, variables=[*names.values()])


def expected(given, then, ranges, at):
    """The outcome, and whether every part that was looked at had a value."""
    if not all(inside(at[x]) for x, (*_, inside) in ranges.items()):
        return "outside", True
    try:
        if not all(plain(p, at) for p in given):
            return "outside", True
    except NoValueError:
        return "outside", False
    try:
        return "supported" if plain(then, at) else "violated", True
    except NoValueError:
        return "undefined", False


def outcome(claim, at):
    length = int(at[COUNT]) + 1
    result = lm.check(claim, at=at | {"p": [[1] if claim.statement.variables["p"].shape[1:] else 1] * length})
    return "outside" if "outside the claim" in result.reason else result.verdict


def comparisons(seed):
    """Yields each comparison that is made: the spelling, what it gave, what is right, and where."""
    rng = random.Random(seed)
    trees, ranges = Trees(rng), {name: rng.choice(RANGES) for name in REALS}
    given, then = [trees.condition(1) for _ in range(rng.choice([0, 0, 1]))], trees.condition(rng.choice([1, 2, 2]))
    claims = {"toml": toml_claim(given, then, ranges, rng), "python": python_claim(given, then, ranges)}
    if native := sympy_claim(given, then, ranges):
        claims["sympy"] = native
    for claim in claims.values():
        assert lm.loads(claim.to_toml())[0].statement == claim.statement
    for turn in range(5):
        values = EDGES if turn else [Fraction(rng.randint(-99, 99), rng.randint(1, 9)) for _ in range(9)]
        # The last instance may lie outside the range of a variable.
        pools = {x: [v for v in values if inside(v) or turn == 4] or EDGES for x, (*_, inside) in ranges.items()}
        at = {x: rng.choice(pool) for x, pool in pools.items()} | {COUNT: Fraction(rng.choice([0, 1, 1, 2]))}
        try:
            right, has_values = expected(given, then, ranges, at)
        except IrrationalError:
            continue
        for spelling, claim in claims.items():
            # sympy simplifies q/q to 1 and forgets the order of `|`, so it may have a value where the text has none.
            if has_values or spelling != "sympy":
                yield spelling, outcome(claim, at), right, f"seed {seed}: {claim} at {at}"


@pytest.mark.parametrize("batch", range(40 if THOROUGH else 4))
def test_each_spelling_means_what_a_plain_evaluation_gives(batch, in_process):
    compared = [row for seed in range(40 * batch, 40 * (batch + 1)) for row in comparisons(seed)]
    assert [row for row in compared if row[1] != row[2]] == []
    assert {row[0] for row in compared} == {"toml", "python", "sympy"}
    assert {row[2] for row in compared} >= {"supported", "violated", "outside"}
