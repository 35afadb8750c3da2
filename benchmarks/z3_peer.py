"""z3 used directly, on a claim written entry by entry. What has no natural encoding is uninterpreted."""

import operator
import time
from functools import cache, reduce
from itertools import combinations, count

import z3
from z3 import And, If, Implies, Or

from lemmata import theorems as tm

INT, REAL, ZERO, TRUE, _serial = z3.IntSort(), z3.RealSort(), z3.IntVal(0), z3.BoolVal(True), count()
LEAST = {"nonnegative": 0, "natural": 0, "size": 1}
PLAIN = {op: getattr(operator, op) for op in ("add", "sub", "mul", "neg", "lt", "le", "gt", "ge", "eq", "ne")}
PLAIN |= {"hadamard": operator.mul, "abs": z3.Abs, "not": z3.Not, "and": And, "or": Or, "if": If, "where": If}
PLAIN |= {"div": lambda a, b: real(a) / real(b), "floor": lambda a: z3.ToInt(real(a)), "zeros": lambda *n: ZERO}
PLAIN |= {"sign": lambda a: If(a > 0, 1, If(a < 0, -1, 0)), "ones": lambda *n: ZERO + 1}
PLAIN["mod"] = lambda a, b: If(b > 0, a % b, -(-a % -b)) if (a + b).is_int() else a - b * z3.ToInt(real(a) / real(b))
FOLD = {"sum": operator.add, "prod": operator.mul, "all": And, "any": Or}
FOLD |= {"min": lambda a, b: If(a < b, a, b), "max": lambda a, b: If(a > b, a, b)}
EMPTY = {"sum": ZERO, "prod": ZERO + 1, "all": TRUE, "any": z3.BoolVal(False)}
AXIOMS = {  # of y = f(x)
    "sqrt": lambda x, y: Implies(x >= 0, And(y >= 0, y * y == x)),
    "exp": lambda x, y: And(y > 0, y >= 1 + x, y * (1 - x) <= 1, call("log", REAL, y) == x),
    "log": lambda x, y: Implies(x > 0, And(y <= x - 1, x * y >= x - 1, call("exp", REAL, y) == x)),
    "sin": lambda x, y: And(y * y + call("cos", REAL, x) * call("cos", REAL, x) == 1, y * y <= x * x),
    "cos": lambda x, y: And(y * y + call("sin", REAL, x) * call("sin", REAL, x) == 1, 2 * y >= 2 - x * x),
    "tanh": lambda x, y: And(y * y < 1, y * y <= x * x, x * y >= 0),
}


def real(x):
    return z3.ToReal(x) if x.is_int() else x


def call(name, sort, *xs):
    return z3.Function(name, *(x.sort() for x in xs), sort)(*map(z3.simplify, xs))


def literal(x):
    return x.as_long() if z3.is_int_value(x := z3.simplify(x)) else None


def find(x, wanted, seen):
    if x.get_id() in seen or seen.add(x.get_id()):
        return []
    return [x] if wanted(x) else [y for child in x.children() for y in find(child, wanted, seen)]


def loose(x):  # The name of a bound variable starts with "?".
    return find(x, lambda y: z3.is_const(y) and y.decl().name()[0] == "?", set())


def det(a, rows, cols):
    parts = ((-1) ** p * a(rows[0], j) * det(a, rows[1:], cols[:p] + cols[p + 1 :]) for p, j in enumerate(cols))
    return sum(parts) if rows else z3.RealVal(1)


def span(n):
    return [ZERO + i for i in range(n)]


def semidefinite(a, n, strict=False):
    if strict:
        return And([det(a, span(m + 1), span(m + 1)) > 0 for m in range(n)])
    return And([det(a, s, s) >= 0 for m in range(n) for s in combinations(span(n), m + 1)])


class Encoding:
    """`env` maps bound names to values, and `ix` picks an entry. `facts` hold whatever the variables are."""

    def __init__(self, statement):
        self.statement, self.facts, self.functions, self.values, self.calls = statement, [], {}, {}, []

    def known(self, value, *facts):
        self.facts += [z3.ForAll(names, fact) if (names := loose(fact)) else fact for fact in facts]
        return value

    def opaque(self, term, env, sort, *ix, tag=""):
        name = self.functions.setdefault((term, tag), f"f!{next(_serial)}")
        return call(name, sort, *(env[x] for x in sorted(term.free & env.keys())), *ix)

    def at(self, term, env, *ix):
        term = tm.bare(term)
        ix = [z3.simplify(i) for i in ix] if term.shape or term.type.kind is tm.Kind.TRUTH else []
        key = (term, *env, *(x.get_id() for x in (*env.values(), *ix)))
        if key not in self.values:  # The arguments are kept so that their ids are not reused.
            x = self.entry(term, env, ix)
            whole = term.type.kind is tm.Kind.INTEGER and not term.shape and x.is_real()
            self.values[key] = (z3.ToInt(x) if whole else x, env, ix)
        return self.values[key][0]

    def fold(self, op, low, high, body, witness=None):
        if (n := literal(high - low)) is not None and n <= 200 and (n > 0 or op in EMPTY):
            return reduce(FOLD[op], [body(z3.simplify(low + i)) for i in range(n)] or [EMPTY[op]])
        i = z3.Int(f"?{next(_serial)}")
        inside, each = And(low <= i, i < high), z3.simplify(body(i))
        if op in ("all", "any"):
            return z3.ForAll(i, Implies(inside, each)) if op == "all" else z3.Exists(i, And(inside, each))
        if op in ("min", "max"):
            best, bounds = body(witness), Implies(low < high, And(low <= witness, witness < high))
            return self.known(best, bounds, Implies(inside, best <= each if op == "min" else best >= each))
        others = [x for x in loose(each) if not x.eq(i)]
        a, b, *rest = names = [z3.Const(f"?p{p}", x.sort()) for p, x in enumerate([i, i, *others])]
        shared = z3.simplify(z3.substitute(each, (i, b - 1), *zip(others, rest, strict=True)))
        if (f := self.functions.get(key := (op, len(rest), shared.sexpr()))) is None:
            f = z3.RecFunction(f"{op}!{next(_serial)}", *(x.sort() for x in names), each.sort())
            z3.RecAddDefinition(f, names, If(b <= a, EMPTY[op], FOLD[op](f(a, b - 1, *rest), shared)))
            self.functions[key] = f
        total, before = (f(z3.simplify(low), z3.simplify(end), *others) for end in (high, high - 1))
        if not loose(total):
            self.known(None, total == If(high <= low, EMPTY[op], FOLD[op](before, body(high - 1))))
        return total

    def across(self, op, shape, env, body, *ix, witness=None):
        if len(ix) == len(shape):
            return body(*ix)
        inner = lambda i: self.across(op, shape, env, body, *ix, i, witness=witness)  # noqa: E731
        return self.fold(op, ZERO, self.at(shape[len(ix)], env), inner, witness and witness(*ix))

    def function(self, op, x):
        x = real(x)
        y = call(op, REAL, x)
        if op in ("exp", "log") and not loose(x):
            inside = (lambda u: u > 0) if op == "log" else (lambda u: TRUE)
            for u in {u.get_id(): u for name, u in self.calls if name == op}.values():
                v, both = call(op, REAL, u), And(inside(u), inside(x))
                law = call(op, REAL, x + u) == y * v if op == "exp" else call(op, REAL, x * u) == y + v
                self.known(None, Implies(both, And((u < x) == (v < y), (u == x) == (v == y), law)))
            self.calls.append((op, x))
        return self.known(y, AXIOMS[op](x, y))

    def power(self, b, e):
        if z3.is_rational_value(r := z3.simplify(real(e))) and max(map(abs, r.as_fraction().as_integer_ratio())) <= 64:
            p, q = r.as_fraction().as_integer_ratio()
            if q > 1:
                root = call("sqrt" if q == 2 else f"root{q}", REAL, real(b))
                b = self.known(root, Implies(b >= 0, And(root >= 0, z3.Product([root] * q) == b)))
            y = reduce(operator.mul, [b] * abs(p) or [ZERO + 1])
            return y if p >= 0 else 1 / real(y)
        y, less = (call("pow", REAL, real(b), real(x)) for x in (e, e - 1))
        steps = Implies(Or(b > 0, And(e.is_int(), e >= 1)), y == b * less)
        signs = Implies(And(b >= 0, e >= 0), And(y >= 0, Implies(b <= 1, y <= 1), Implies(b >= 1, y >= 1)))
        return self.known(y, steps, signs, Implies(e == 0, y == 1), Implies(b > 0, y > 0))

    def unfolds(self, name, k):
        """Whether the sorts alone put step k past the start, so that it can be written out."""
        lowest = [self.at(x, {}) >= LEAST[x.sort] for x in self.statement.universals.values() if x.sort in LEAST]
        solver = z3.SimpleSolver()
        return not loose(k) and solver.check(*lowest, k < len(self.statement.sequences[name].start)) == z3.unsat

    def step(self, name, k, ix):
        rule = self.statement.sequences[name]
        if (n := literal(k)) is not None and 0 <= n < len(rule.start):
            return real(self.at(rule.start[n], {}, *ix))
        if self.unfolds(name, k):
            return real(self.at(rule.next, {"t": z3.simplify(k - 1)}, *ix))
        if name not in self.functions:
            t, *jx = names = [z3.Int(f"?{next(_serial)}") for _ in (k, *ix)]
            self.functions[name] = z3.RecFunction(f"{name}!{next(_serial)}", *[INT] * len(names), REAL)
            body = real(self.at(rule.next, {"t": t - 1}, *jx))
            for n, first in reversed(list(enumerate(rule.start))):
                body = If(t <= n, real(self.at(first, {}, *jx)), body)
            z3.RecAddDefinition(self.functions[name], names, body)
        return self.functions[name](z3.simplify(k), *ix)

    def entry(self, term, env, ix):
        at = lambda x, *jx: self.at(x, env, *jx)  # noqa: E731
        if isinstance(term, tm.Number):
            return z3.IntVal(int(term.value)) if term.value.denominator == 1 else z3.RealVal(term.value)
        sort = {tm.Kind.INTEGER: INT, tm.Kind.TRUTH: z3.BoolSort()}.get(term.type.kind, REAL)
        if isinstance(term, tm.Variable):
            if term.sort == "index" or term.name in self.statement.exists:
                return env[term.name]
            x = call(f"{term.name}!", sort, *ix)
            if term.sort in ("symmetric", "psd", "pd"):
                return z3.simplify(If(ix[0] <= ix[1], x, call(f"{term.name}!", sort, *ix[::-1])))
            return z3.simplify(If(ix[0] == ix[1], x, 0)) if term.sort == "diagonal" else x
        op, parts, witness = term.op, term.parts, lambda *jx: self.opaque(term, env, INT, *ix, *jx, tag="where")
        if isinstance(term, tm.Over):
            body = lambda i, *jx: self.at(term.body, env | {term.index.name: i}, *jx)  # noqa: E731
            if op == "array":
                return body(at(term.start) + ix[0], *ix[1:])
            return self.fold(op, at(term.start), at(term.stop), lambda i: body(i, *ix[: len(term.shape)]), witness())
        a, b = (*parts, None, None)[:2]
        if op in ("limit", "inf"):  # Neither is a real number.
            raise NotImplementedError(op)
        if op in ("lt", "le", "gt", "ge", "eq", "ne") and not ix and (shape := a.shape or b.shape):
            return self.across("any" if op == "ne" else "all", shape, env, lambda *jx: at(term, *jx))
        if op == "if":
            return If(at(a), at(b, *ix), at(parts[2], *ix))
        if op in PLAIN:
            return PLAIN[op](*(at(x, *ix) for x in parts))
        if op in AXIOMS:
            return self.function(op, at(a, *ix))
        if op in FOLD and len(parts) > 1:
            return reduce(FOLD[op], [at(x, *ix) for x in parts])
        if op in FOLD:
            shape = mask_shape(a) if op in ("all", "any") else a.shape
            return self.across(op, shape, env, lambda *jx: at(a, *jx), witness=witness)
        if (same := rewritten(term)) is not None:
            return at(same, *ix)
        n = literal(at(a.shape[0])) if a is not None and len(a.shape) == 2 else None
        small, matrix = n is not None and n <= 6, lambda i, j: at(a, i, j)
        match op:
            case "pow":
                return self.power(at(a, *ix), at(b, *ix))
            case "pi":
                return self.known(pi := z3.Real("pi"), pi > 3.14159265358, pi < 3.14159265359)
            case "step":
                return self.step(tm.bare(a).name, at(b), ix)
            case "matmul":
                left, right = ix[: len(a.shape) - 1], ix[len(a.shape) - 1 :]
                return self.fold("sum", ZERO, at(b.shape[0]), lambda i: at(a, *left, i) * at(b, i, *right))
            case "transpose":
                return at(a, *ix[::-1])
            case "outer":
                return at(a, ix[0]) * at(b, ix[1])
            case "eye":
                return z3.simplify(If(ix[0] == ix[1], 1, 0))
            case "diag":
                return If(ix[0] == ix[1], at(a, ix[0]), 0) if len(ix) == 2 else at(a, *ix, *ix)
            case "array":
                items = [real(at(x, *ix[1:])) for x in parts]
                return z3.simplify(reduce(lambda x, p: If(ix[0] == p, items[p], x), range(len(items)), items[0]))
            case "index":
                rest, low = list(ix), lambda x: ZERO if tm.is_apply(x, "open") else at(x)
                keys = [low(x.parts[0]) + rest.pop(0) if tm.is_apply(x, "slice") else at(x) for x in parts[1:]]
                return at(a, *keys, *rest)
            case "det" if small:
                return real(det(matrix, span(n), span(n)))
            case "inv" if small:
                rows = lambda i, j: If(j == ix[0], If(i == ix[1], 1, 0), matrix(i, j))  # noqa: E731
                return z3.simplify(real(det(rows, span(n), span(n)))) / real(det(matrix, span(n), span(n)))
            case "is_psd" | "is_pd" if small:
                return semidefinite(matrix, n, op == "is_pd")
        value = self.opaque(term, env, sort, *ix[: len(term.shape)])
        if op in ("norm", "rank", "svals", "spectral_radius", "cond"):
            return self.known(value, value >= 0)
        if op not in ("eigmin", "eigmax", "is_psd", "is_pd"):
            return value
        # A spectral fact speaks of the symmetric part, so it holds of any matrix.
        sign, shift = (-1 if op == "eigmax" else 1), (value if op.startswith("eig") else 0)
        shifted = lambda i, j: sign * (real(matrix(i, j) + matrix(j, i)) / 2 - If(i == j, shift, 0))  # noqa: E731
        if small:
            return self.known(value, semidefinite(shifted, n), det(shifted, span(n), span(n)) == 0)
        root, v = (lambda *jx, tag=tag: self.opaque(term, env, REAL, *jx, tag=tag) for tag in ("root", "v"))
        gram = lambda i, j: self.across("sum", a.shape[:1], env, lambda p: root(p, i) * root(p, j))  # noqa: E731
        positive = lambda x: x > 0 if op == "is_pd" else x >= 0  # noqa: E731
        holds = lambda i, j: And(shifted(i, j) == gram(i, j), positive(shifted(i, i)))  # noqa: E731
        factored = self.across("all", a.shape, env, holds)
        if op.startswith("eig"):
            return self.known(value, factored)
        inside = And(witness() >= 0, witness() < at(a.shape[0]))
        form = self.across("sum", a.shape, env, lambda i, j: v(i) * matrix(i, j) * v(j))
        return self.known(value, If(value, factored, And(z3.Not(positive(form)), v(witness()) == 1, inside)))

    def defined(self, term, env):
        """Conditions that are true wherever the term has a value."""
        term, at = tm.bare(term), lambda x, *ix: self.at(x, env, *ix)
        every = lambda x, test: self.across("all", x.shape, env, lambda *ix: test(at(x, *ix)))  # noqa: E731
        if isinstance(term, tm.Over) and term.op not in ("all", "any"):
            body = lambda i: self.defined(term.body, env | {term.index.name: i})  # noqa: E731
            return z3.simplify(self.fold("all", at(term.start), at(term.stop), body))
        if not isinstance(term, tm.Apply) or not term.parts or term.op in ("where", "all", "any"):
            return TRUE
        op, a, b, needs = term.op, term.parts[0], term.parts[-1], [self.defined(x, env) for x in term.parts]
        if op == "if":
            return And(needs[0], If(at(a), *needs[1:]))
        if op in ("and", "or"):
            going = [at(x) == (op == "and") for x in term.parts]
            return And([Implies(And(going[:p]), need) for p, need in enumerate(needs)])
        if op in ("div", "mod", "sqrt", "log"):
            needs.append(every(b, lambda x: x >= 0 if op == "sqrt" else x > 0 if op == "log" else x != 0))
        elif op == "pow" and not b.shape:
            whole = at(b).is_int() or z3.simplify(z3.IsInt(at(b)))
            needs.append(every(a, lambda x: z3.simplify(And(Or(whole, x >= 0), Or(at(b) >= 0, x != 0)))))
        elif op == "index":
            keys = zip(term.parts[1:], a.shape, strict=False)
            needs += [And(at(i) >= 0, at(i) < at(n)) for i, n in keys if not tm.is_apply(i, "slice")]
        elif op == "inv":
            needs.append(at(tm.apply("det", a)) != 0)
            if literal(at(a.shape[0])) is None:
                needs += [at(tm.apply("eq", x, tm.apply("eye", a.shape[0]))) for x in (a @ term, term @ a)]
        elif op == "step" and literal(at(b)) is None and self.unfolds(name := tm.bare(a).name, at(b)):
            needs.append(self.defined(self.statement.sequences[name].next, {"t": z3.simplify(at(b) - 1)}))
        return And(needs)

    def claim(self, values):
        """The hypotheses and the conclusion, with `values` put for variables."""
        s, put = self.statement, lambda x: tm.substitute(x, values)
        given = [put(x) for x in (*(c for x in s.universals.values() for c in of_sort(x)), *s.hypotheses)]
        env = {
            name: z3.Const(f"?{name}!", REAL if x.type.kind is tm.Kind.REAL else INT) for name, x in s.exists.items()
        }
        if any(x.shape for x in s.exists.values()) or any(rule.free & env.keys() for rule in s.sequences.values()):
            raise NotImplementedError("exists")
        then = And([self.at(put(x), env) for x in (s.then, *(c for x in s.exists.values() for c in of_sort(x)))])
        valued = [self.defined(x, {}) for x in (given if env else (*given, put(s.then)))]
        return Implies(
            And(*valued, *(self.at(x, {}) for x in given)), z3.Exists([*env.values()], then) if env else then
        )


def mask_shape(term):
    term = tm.bare(term)
    inner = term.parts if tm.is_apply(term, "lt", "le", "gt", "ge", "eq", "ne", "not", "and", "or") else ()
    return term.shape or max(map(mask_shape, inner), key=len, default=())


def of_sort(x):
    f = tm.apply
    if x.sort in LEAST or x.sort == "positive":
        return [x >= LEAST[x.sort] if x.sort in LEAST else x > 0]
    if x.sort == "orthogonal":
        return [f("eq", y, f("eye", x.shape[0])) for y in (x.T @ x, x @ x.T)]
    if x.sort in ("psd", "pd"):
        return [f(f"is_{x.sort}", x)]
    return [x >= 0, f("eq", f("sum", x), 1)] if x.sort == "simplex" else [f("eq", x @ x, 1)] if x.sort == "unit" else []


def rewritten(term):
    """The definition of an operation by simpler ones, if it has one."""
    f, (a, b) = tm.apply, (*term.parts, None, None)[:2]
    if term.op == "norm":
        p = "2" if b is None else str(tm.bare(b))
        if len(a.shape) == 2 and "fro" in p:
            return f("sqrt", abs(f("trace", a.T @ a)))
        if len(a.shape) == 2:
            return f("sqrt", abs(f("eigmax", a.T @ a))) if p == "2" else None
        if p in ("1", "2", "inf"):
            return f("sqrt", abs(a @ a)) if p == "2" else f("sum" if p == "1" else "max", abs(a))
        return abs(f("sum", abs(a) ** b)) ** (1 / b)
    if term.op == "mpow" and isinstance(b, tm.Number) and b.value in range(1, 9):
        return reduce(operator.matmul, [a] * int(b.value))
    return f("sum", f("diag", a)) if term.op == "trace" else f("is_psd", b - a) if term.op == "loewner" else None


def ground(formula):
    """A weaker formula that nlsat accepts: each function value and quantifier becomes an unknown."""
    kinds = (z3.Z3_OP_UNINTERPRETED, z3.Z3_OP_RECURSIVE)
    hard = find(formula, lambda x: z3.is_quantifier(x) or (x.num_args() > 0 and x.decl().kind() in kinds), set())
    return z3.substitute(formula, *((x, z3.FreshConst(x.sort())) for x in hard))


def proves(statement, seconds, induction=True):
    """The claim as it stands, or a base case and a step. Each way gets a short turn before any gets a long one."""
    deadline = time.monotonic() + 0.95 * seconds

    @cache
    def negations(k, case):
        code, x = Encoding(statement), statement.universals.get(k)
        goal = code.claim({} if x is None else {k: x + 1 if case == "step" else tm.number(LEAST[x.sort])})
        before = [code.claim({}), code.at(x, {}) >= LEAST[x.sort]] if case == "step" else []
        full = z3.simplify(And(z3.Not(goal), *before, *code.facts))
        return [(z3.Tactic("qfnra-nlsat").solver, ground(full)), (z3.Solver, full), (z3.Solver, ground(full))]

    def refuted(ways, limit):
        for way in list(ways):
            solver = way[0]()
            solver.set(timeout=max(1, int(1000 * min(limit, deadline - time.monotonic()))))
            solver.add(way[1])
            if (answer := solver.check()) == z3.unsat:
                return True
            if answer == z3.sat or solver.reason_unknown() not in ("timeout", "canceled"):
                ways[:] = [other for other in ways if other is not way]
        return False

    fixed = frozenset().union(*(rule.free for rule in statement.sequences.values()))
    counters = [k for k, x in statement.universals.items() if x.sort in ("natural", "size") and k not in fixed]
    tasks = [[(None, "whole")], *([(k, "base"), (k, "step")] for k in counters if induction)]
    for limit in (seconds / 50, seconds / 5, seconds):
        for cases in tasks:
            while cases and time.monotonic() < deadline and refuted(negations(*cases[0]), limit):
                cases.pop(0)
            if not cases:
                return True
    return False
