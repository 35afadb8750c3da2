"""sympy used directly: a claim is written with matrix symbols, or else entry by entry, and simplified."""

import itertools
import operator
from collections import defaultdict
from contextlib import suppress
from functools import partial

import sympy as sp
from sympy import Q

from lemmata import theorems as tm

SORTS = {"positive": {"positive": True}, "nonnegative": {"nonnegative": True}, "integer": {"integer": True}}
SORTS |= {"natural": {"integer": True, "nonnegative": True}, "size": {"integer": True, "positive": True}}
PLAIN = {op: getattr(operator, op) for op in ("add", "sub", "mul", "neg", "pow")} | {"not": sp.Not}
PLAIN |= {op: getattr(sp, op) for op in ("sqrt", "exp", "log", "sin", "cos", "tanh", "sign", "floor")} | {"or": sp.Or}
PLAIN |= {
    "div": operator.truediv,
    "mod": sp.Mod,
    "abs": sp.Abs,
    "pi": lambda: sp.pi,
    "inf": lambda: sp.oo,
    "and": sp.And,
}
RELATIONS = {"lt": sp.Lt, "le": sp.Le, "gt": sp.Gt, "ge": sp.Ge, "eq": sp.Eq, "ne": sp.Ne}
FOLD = {"sum": sp.Add, "prod": sp.Mul, "min": sp.Min, "max": sp.Max}
MATRIX = {"transpose": sp.transpose, "inv": lambda a: a**-1, "mpow": operator.pow, "eye": sp.Identity}
MATRIX |= {"det": sp.det, "outer": lambda x, y: x * y.T, "sqrtm": lambda a: a**sp.S.Half, "kron": sp.kronecker_product}
MATRIX |= {"zeros": lambda n, d=1: sp.ZeroMatrix(n, d), "ones": lambda n, d=1: sp.OneMatrix(n, d)}
KINDS = {"pd": Q.positive_definite, "orthogonal": Q.orthogonal, "diagonal": Q.diagonal}


def attempt(f, *arguments):
    with suppress(Exception):  # sympy raises all sorts of errors on what it cannot do.
        return f(*arguments)


def coefficients(a):
    found = defaultdict(int)
    for c, product in (x.as_coeff_mmul() for x in (a.args if a.is_MatAdd else [a]) if not x.is_ZeroMatrix):
        found[product] += c
    return found


class Reading:
    """With `whole`, arrays are matrix expressions; without, `ix` picks an entry."""

    def __init__(self, statement, whole, solving=True):
        self.solving = solving
        self.statement, self.whole, self.symmetric, self.kinds, self.traces = statement, whole, {}, [], {}

    def fold(self, op, low, high, env, body):
        if (high - low).is_Integer and high - low <= 200:
            return FOLD[op](*(body(low + i, env) for i in range(high - low)))
        i = sp.Symbol(f"i#{len(env)}", integer=True, nonnegative=low.is_nonnegative or None)
        high = high if (high - low).is_nonnegative else sp.Max(low, high)  # sympy negates a reversed sum.
        return {"sum": sp.Sum, "prod": sp.Product}[op](body(i, env | {i: i}), (i, low, high - 1))

    def tidy(self, a):
        a = a.doit().expand().doit().xreplace(self.symmetric).doit()
        return sp.refine(a, sp.And(*self.kinds)).doit() if self.kinds else a

    def trace(self, a):
        """Each distinct trace of a product is one real symbol."""
        total = sp.S.Zero
        for product, c in coefficients(self.tidy(a)).items():
            key = min((sp.Trace(self.tidy(x))._normalize() for x in (product, product.T)), key=str)
            total += c * (key.doit() if key.arg.is_Identity else self.traces.setdefault(key, sp.Dummy(real=True)))
        return total

    def step(self, term, k, ix):
        rule = self.statement.sequences[term.name]
        if k.is_Integer and 0 <= k < len(rule.start):
            return self.at(rule.start[k], {}, *ix)
        if self.solving and not term.shape and (form := attempt(self.solve, term, rule)) is not None:
            return form(k)
        if (k - len(rule.start)).is_nonnegative and not (k.is_Integer and k > 20):
            return self.at(rule.next, {"t": k - 1}, *ix)
        if self.whole and term.shape:
            if any(str(x).startswith(("i#", "t#")) for x in k.free_symbols):
                raise NotImplementedError("a matrix symbol has no index")
            return sp.MatrixSymbol(f"{term.name}[{k}]", *(*(self.at(n, {}) for n in term.shape), 1)[:2])
        return sp.Function(term.name, real=True)(k, *ix)

    def solve(self, term, rule):
        """rsolve's closed form, if it does meet the recurrence."""
        inner, t = Reading(self.statement, False, solving=False), sp.Symbol("t#", integer=True)
        f = sp.Function(term.name, real=True)
        right, first = inner.at(rule.next, {"t": t}), [inner.at(x, {}) for x in rule.start]
        closed = sp.Lambda(t, sp.rsolve(f(t + 1) - right, f(t), {f(i): x for i, x in enumerate(first)}))
        errors = [closed(t + 1) - right.replace(f, closed), *(closed(i) - x for i, x in enumerate(first))]
        return closed if all(sp.simplify(e) == 0 for e in errors) else None

    def at(self, term, env, *ix):
        term, at = tm.bare(term), lambda x, *jx: self.at(x, env, *jx)
        ix = ix if term.shape or term.type.kind is tm.Kind.TRUTH else ()
        if isinstance(term, tm.Number):
            return sp.Rational(term.value)
        if isinstance(term, tm.Variable):
            return env[term.name] if term.sort == "index" else self.variable(term, ix)
        op, parts, (a, b) = term.op, term.parts, (*term.parts, None, None)[:2]
        if isinstance(term, tm.Over):
            if op == "array":
                return self.at(term.body, env | {term.index.name: at(term.start) + ix[0]}, *ix[1:])
            body = lambda i, inner: self.at(term.body, inner | {term.index.name: i}, *ix)  # noqa: E731
            return self.fold(op, at(term.start), at(term.stop), env, body)
        if op in RELATIONS and (ix or not (a.shape or b.shape)):
            return RELATIONS[op](at(a, *ix), at(b, *ix))
        if op in ("if", "where"):
            return sp.Piecewise((at(b, *ix), at(a, *ix) if op == "where" else at(a)), (at(parts[2], *ix), True))
        if op == "step":
            return self.step(tm.bare(a), at(b), ix)
        if op == "limit" and not term.shape:
            found = sp.limit_seq(self.step(tm.bare(a), k := sp.Dummy(**SORTS["size"]), ()), k)
            if found.is_real and not found.has(sp.AccumBounds, sp.core.function.AppliedUndef):
                return found
        if op == "norm":
            p = "2" if b is None else str(tm.bare(b))
            if (len(a.shape) == 1 and p == "2") or "fro" in p:
                return sp.sqrt(at(a @ a if len(a.shape) == 1 else tm.apply("trace", a.T @ a)))
            if len(a.shape) == 1:
                return at(tm.apply("max", abs(a)) if p == "inf" else tm.apply("sum", abs(a) ** b) ** (1 / b))
        if op in ("min", "max") and b is not None and not (self.whole and term.shape):
            return FOLD[op](*(at(x, *ix) for x in parts))
        linear = op in ("add", "sub", "neg") and all(x.shape for x in parts)
        scaled = op in ("mul", "div") and not (b.shape and (a.shape or op == "div"))
        if op in PLAIN and (not (self.whole and term.shape) or linear or scaled):
            return PLAIN[op](*(at(x, *ix) for x in parts))
        if not self.whole:
            return self.entry(term, env, ix)
        if op == "matmul":
            product = (at(a).T if len(a.shape) == 1 else at(a)) * at(b)
            return self.trace(product) if not term.shape else product.T if len(a.shape) == 1 else product
        build = self.trace if op == "trace" else MATRIX[op]
        return at(a) if op == "transpose" and len(a.shape) == 1 else build(*map(at, parts))

    def variable(self, x, ix):
        flags, symmetric = SORTS.get(x.sort, {"real": True}), x.sort in ("symmetric", "psd", "pd", "diagonal")
        if not x.shape:
            return sp.Symbol(x.name, **flags)
        if self.whole:
            a = sp.MatrixSymbol(x.name, *(*(self.at(n, {}) for n in x.shape), 1)[:2])
            self.symmetric |= {a.T: a, sp.Transpose(a.I): a.I} if symmetric else {}
            self.kinds += [KINDS[x.sort](a)] if x.sort in KINDS else []
            return a
        given = (*self.statement.hypotheses, *([x >= 0] if x.sort == "simplex" else []))
        if len(ix) == 1:
            flags = SORTS["positive"] if (x > 0) in given else SORTS["nonnegative"] if (x >= 0) in given else flags
        ix = sorted(ix, key=str) if symmetric else ix
        written_out = all(n.is_Integer for n in (*ix, *(self.at(n, {}) for n in x.shape)))
        entry = sp.Symbol(f"{x.name}{list(ix)}", **flags) if written_out else sp.Function(x.name, **flags)(*ix)
        return entry * sp.KroneckerDelta(*ix) if x.sort == "diagonal" else entry

    def entry(self, term, env, ix):
        op, parts, (a, b), zero = term.op, term.parts, (*term.parts, None, None)[:2], sp.S.Zero
        at = lambda x, *jx: self.at(x, env, *jx)  # noqa: E731
        if op == "matmul":
            left, right = ix[: len(a.shape) - 1], ix[len(a.shape) - 1 :]
            product = lambda i, inner: self.at(a, inner, *left, i) * self.at(b, inner, i, *right)  # noqa: E731
            return self.fold("sum", zero, at(b.shape[0]), env, product)
        if op == "trace" or (op in FOLD and len(a.shape) == 1):
            each = lambda i, inner: self.at(a, inner, *[i] * len(a.shape))  # noqa: E731
            return self.fold(op if op in FOLD else "sum", zero, at(a.shape[0]), env, each)
        if op == "index":
            rest, low = list(ix), lambda x: zero if tm.is_apply(x, "open") else at(x)
            keys = [low(x.parts[0]) + rest.pop(0) if tm.is_apply(x, "slice") else at(x) for x in parts[1:]]
            return at(a, *keys, *rest)
        explicit = lambda: sp.Matrix(*(int(at(n)) for n in a.shape), lambda i, j: at(a, i, j))  # noqa: E731
        ways = {"transpose": lambda: at(a, *ix[::-1]), "outer": lambda: at(a, ix[0]) * at(b, ix[1])}
        ways |= {"zeros": lambda: zero, "ones": lambda: sp.S.One, "eye": lambda: sp.KroneckerDelta(*ix)}
        ways |= {"hadamard": lambda: at(a, *ix) * at(b, *ix), "array": lambda: at(parts[int(ix[0])], *ix[1:])}
        ways |= {"diag": lambda: at(a, ix[0]) * sp.KroneckerDelta(*ix) if len(ix) == 2 else at(a, *ix, *ix)}
        ways |= {"inv": lambda: explicit().inv()[ix], "mpow": lambda: (explicit() ** at(b))[ix]}
        ways |= {"eigmin": lambda: sp.Min(*explicit().eigenvals()), "eigmax": lambda: sp.Max(*explicit().eigenvals())}
        return explicit().det() if op == "det" else ways[op]()

    def holds(self, term, decide):
        term, (a, b) = tm.bare(term), (*tm.bare(term).parts, None, None)[:2]
        if isinstance(term, tm.Over) and term.op == "all":
            index = tm.variable(f"{term.index.name}#", "natural")
            return self.holds(tm.substitute(term.body, {term.index.name: term.start + index}), decide)
        if self.whole and term.op == "is_pd":
            return sp.ask(Q.positive_definite(self.at(a, {})), sp.And(*self.kinds))
        if term.op not in RELATIONS or not (shape := a.shape or b.shape):
            return decide(self.at(term, {}))
        if self.whole:
            difference = self.tidy(self.at(a - b, {}))
            return term.op == "eq" and all(sp.simplify(c) == 0 for c in coefficients(difference).values())
        sizes = [self.at(n, {}) for n in shape]
        axes = [sp.Range(n) if n.is_Integer else [sp.Dummy(integer=True, nonnegative=True)] for n in sizes]
        return all(decide(self.at(term, {}, *ix)) for ix in itertools.product(*axes))


def variants(goal, given):
    """The goal, then with each hypothesis solved for a variable: x <= 1 puts 1 - s for x, with s >= 0."""
    yield (running := goal)
    for relation in (r for r in given if r.is_Relational and r.rel_op != "!="):
        slack = sp.Dummy(**{"nonnegative" if "=" in relation.rel_op else "positive": True})
        gap = relation.lhs - relation.rhs if relation.rel_op == "==" else relation.gts - relation.lts - slack
        for x in (x for x in sp.ordered(gap.free_symbols - {slack}) if not x.is_integer or x in relation.args):
            if sp.numer(slope := gap.diff(x)).is_nonzero and not slope.has(x):
                yield goal.subs(x, value := sp.expand(x - gap / slope))
                yield (running := running.subs(x, value))


def by_sign(goal, given):
    if not goal.is_Relational:
        return goal == sp.true or (goal.func is sp.Or and any(by_sign(x, given) for x in goal.args))
    gap = goal.lhs - goal.rhs if goal.rel_op in ("==", "!=") else goal.gts - goal.lts
    wanted = {"==": "zero", "!=": "nonzero", "<": "positive", ">": "positive"}.get(goal.rel_op, "nonnegative")
    for form in (lambda x: x, sp.expand, sp.factor, lambda x: x.doit(), sp.simplify, lambda x: sp.simplify(x.expand())):
        if (x := attempt(form, gap)) is not None:
            if getattr(x, f"is_{wanted}") or (given and attempt(sp.ask, getattr(Q, wanted)(x), sp.And(*given))):
                return True
            gap = x if x.has(sp.Sum) != gap.has(sp.Sum) else gap
    return False


def by_solving(goal, given):
    """In one variable: no point meets the hypotheses and fails the goal."""
    (x,) = goal.free_symbols or sp.And(*given).free_symbols
    y, left = sp.Dummy(real=True), sp.Interval(0, sp.oo, bool(x.is_positive)) if x.is_nonnegative else sp.S.Reals
    for condition in (c.subs(x, y) for c in (*given, ~goal) if c.free_symbols == {x}):
        left &= sp.solveset(condition, y, sp.S.Reals) if condition.is_Relational else condition.as_set()
    return (left & sp.S.Integers if x.is_integer else left) == sp.S.EmptySet


def follows(goal, given, slow):
    if goal.func is sp.And:
        return all(follows(x, given, slow) for x in goal.args)
    if goal in given or attempt(lambda: any(by_sign(x, []) for x in variants(goal, given))):
        return True
    if goal.func is sp.Eq and (zeros := [sp.numer(sp.together(x.lhs - x.rhs)) for x in given if x.func is sp.Eq]):
        gap = sp.numer(sp.together(goal.lhs - goal.rhs))
        if attempt(lambda: sp.groebner(zeros, *sp.ordered(sp.Tuple(gap, *zeros).free_symbols)).contains(gap)):
            return True
    return attempt(by_solving, goal, given) or (slow and attempt(lambda: by_sign(goal.refine(sp.And(*given)), given)))


def proves(statement, seconds):
    readings = [Reading(statement, True)] * any(x.shape for x in statement.terms) + [Reading(statement, False)]
    pairs = [(r, [x for h in statement.hypotheses if (x := attempt(r.at, h, {})) is not None]) for r in readings]
    for slow in () if statement.exists else (False, True):  # `ask` is slow, so it comes last.
        ways = [partial(r.holds, decide=partial(follows, given=given, slow=slow)) for r, given in pairs]
        clashes = (attempt(follows, ~x, [y for y in pairs[-1][1] if y != x], slow) for x in pairs[-1][1])
        if all(any(attempt(way, goal) for way in ways) for goal in statement.conclusions) or any(clashes):
            return True
    return False
