"""The definitions that scripts borrow. Each script gets a copy of just those that it needs, without annotations.

Nothing here is shared with the engine, so a script is a second opinion. Only docstrings survive the copying.
"""

from __future__ import annotations

from functools import cache
from itertools import product
from typing import Any

import mpmath as mp

TIE: Any = mp.mpf(10) ** -(mp.mp.dps * 2 // 3)
RUNS: Any = []
SINCE: Any = 0


def gap(a: Any, b: Any) -> Any:
    """a - b, or 0 if they differ by no more than rounding explains."""
    return 0 if abs(a - b) <= TIE * max(1, abs(a), abs(b)) else a - b


def need(condition: Any, why: str, value: Any = None) -> Any:
    if not condition:
        raise ArithmeticError(why)
    return value


def nonzero(a: Any) -> Any:
    return need(gap(a, 0), "it divides by zero", a)


def inside(i: Any, end: Any) -> Any:
    return need(0 <= i < end, f"the index {i} is out of range", i)


def show(name: str, value: Any, digits: int = 12) -> None:
    print(name, "=", mp.nstr(value.tolist() if getattr(value, "cols", 1) > 1 else plain(value), digits))


def plain(value: Any) -> Any:
    return list(value) if isinstance(value, mp.matrix) else value


def array(items: Any) -> Any:
    return mp.matrix([plain(item) for item in items]) if items else mp.matrix(0, 1)


def ones(n: Any, d: Any = 1) -> Any:
    return mp.ones(need(min(n, d) >= 0, "a size is negative", n), d)


def each(f: Any, *matrices: Any) -> Any:
    rows = zip(*(A.tolist() for A in matrices), strict=True)
    return array([[f(*entries) for entries in zip(*row, strict=True)] for row in rows])


def at_least_zero(a: Any) -> Any:
    return need(gap(a, 0) >= 0, "it needs a number that is not negative", gap(a, 0))


def above_zero(a: Any) -> Any:
    return need(gap(a, 0) > 0, "it needs a positive number", a)


def sqrt(a: Any) -> Any:
    return mp.sqrt(need(gap(a, 0) >= 0, "it takes the root of a negative number", gap(a, 0)))


def log(a: Any) -> Any:
    return mp.log(need(gap(a, 0) > 0, "it takes the logarithm of a number that is not positive", a))


def sign(a: Any) -> Any:
    return int(mp.sign(gap(a, 0)))


def floor(a: Any) -> Any:
    return int(mp.floor(a) if gap(a, mp.nint(a)) else mp.nint(a))


def mod(a: Any, b: Any) -> Any:
    return a - b * floor(mp.mpf(a) / nonzero(b))


def power(a: Any, p: Any) -> Any:
    a = nonzero(a) if p < 0 else gap(a, 0)
    if not gap(p, mp.nint(p)):
        return mp.power(a, int(mp.nint(p)))
    return mp.power(need(a >= 0, "it raises a negative number to a fractional power", a), p)


def extreme(pick: Any, items: Any) -> Any:
    items = list(items)
    return pick(need(items, "it has nothing to choose from", items))


def root(coefficients: Any, index: Any) -> Any:
    """The distinct real roots count from 0, smallest first. Rounding splits a multiple root, but keeps its mean."""
    c = list(coefficients)
    while c and not gap(c[0], 0):
        c.pop(0)
    found = mp.polyroots(c, maxsteps=20 * mp.mp.dps, extraprec=4 * mp.mp.prec) if c[1:] else []
    clusters = ([w for w in found if abs(w - z) < TIE**0.4] for z in found)
    means = sorted(mp.re(mean) for c in clusters if not gap(mp.im(mean := mp.fsum(c) / len(c)), 0))
    real = [x for i, x in enumerate(means) if i == 0 or gap(x, means[i - 1])]
    return real[inside(index, len(real))]


def part(A: Any, rows: Any, columns: Any = (0, 1)) -> Any:
    """A[a:b, c:d]."""
    rows, columns = (range(inside(a, n + 1), inside(b, n + 1)) for (a, b), n in ((rows, A.rows), (columns, A.cols)))
    return array([[A[i, j] for j in columns] for i in rows])


def diagonal(A: Any) -> Any:
    return array([A[i, i] for i in range(A.rows)])


def kron(A: Any, B: Any) -> Any:
    return array([[a * b for a in p for b in q] for p in A.tolist() for q in B.tolist()])


def beside(*blocks: Any) -> Any:
    return array([[x for B in blocks for x in B.tolist()[i]] for i in range(blocks[0].rows)])


def stacked(*blocks: Any) -> Any:
    return array([row for B in blocks for row in B.tolist()])


def svals(A: Any) -> Any:
    return array(sorted(mp.svd_r(A, compute_uv=False), reverse=True)[: min(A.rows, A.cols)])


def rank(A: Any) -> Any:
    values = svals(A)
    return sum(bool(s > TIE * max(1, values[0])) for s in values)


def full_rank(A: Any) -> Any:
    return need(rank(A) == min(A.rows, A.cols), "it needs a matrix of full rank", A)


def pinv(A: Any) -> Any:
    (U, S, V), inverse = mp.svd_r(A), mp.zeros(A.cols, A.rows)
    for i in range(rank(A)):
        inverse += V[i, :].T * U[:, i].T / S[i]
    return inverse


def cond(A: Any) -> Any:
    return max(svals(full_rank(A))) / min(svals(A))


def det(A: Any) -> Any:
    return mp.det(A) if rank(A) == A.rows else mp.mpf(0)


def symmetric(A: Any) -> Any:
    return need(not any(map(gap, A, A.T)), "it needs a symmetric matrix", A)


def eigvals(A: Any) -> Any:
    return array(sorted(mp.eigsy(symmetric(A), eigvals_only=True)))


def spectral(f: Any, A: Any) -> Any:
    """f of a symmetric matrix, through its eigenvalues."""
    values, Q = mp.eigsy(symmetric(A))
    return Q * mp.diag([f(value) for value in values]) * Q.T


def spectral_radius(A: Any) -> Any:
    with mp.workdps(A.rows * mp.mp.dps):
        return max(map(abs, mp.eig(A, right=False))) if A.rows > 1 else abs(A[0, 0])


def mpow(A: Any, p: Any) -> Any:
    if gap(p, mp.nint(p)):
        return spectral(lambda value: power(value, p), A)
    return (full_rank(A) if p < 0 else A) ** int(mp.nint(p))


class Sequence:
    """Its first terms, and the rule that gives term t + 1."""

    def __init__(self, *start: Any, next: Any) -> None:
        self.start, self.next = start, next
        self.known: Any = []

    def __getitem__(self, k: int) -> Any:
        terms = self.known
        while (n := len(terms)) <= need(k >= 0, "a step is negative", k):
            terms.append(self.start[n]() if n < len(self.start) else self.next(n - 1))
        return terms[k]


@cache
def limit(x: Any) -> Any:
    """A late term, or NaN if the run does not calm down. A run can only suggest this; lemmata proved it."""
    global TIE
    for n in (2**i for i in range(4, 14)):
        early, late = (max(mp.norm(x[SINCE + j] - x[SINCE + k]) for j in range(k // 2, k)) for k in (n // 2, n))
        if late <= TIE or late > 1 / TIE**3:
            break
    print(f"From step {SINCE + n // 2} to step {SINCE + n}, the sequence moves by {mp.nstr(late, 3)}.")
    if late > TIE and late > 0.9 * early:
        return x[0] * 0 + mp.nan
    TIE = max(TIE, 10 * late)
    return x[SINCE + n]


def converges(x: Any) -> Any:
    return not mp.isnan(mp.norm(limit(x)))


def eventually(condition: Any, first: int) -> Any:
    """Whether it holds over a late stretch of the run. A run can only suggest this; lemmata proved it."""
    for k in range(SINCE + first + 512, SINCE + first + 1024):
        try:
            holds = condition(k)
        except ArithmeticError:
            holds = False
        if not holds:
            print(f"The condition that should hold for all large steps still fails at step {k}.")
            return False
    return True


class UndrawnError(Exception):
    """A draw is needed that has not been made."""


class ForgottenError(Exception):
    """A term or a draw is needed that the states did not keep."""


class EarlyError(Exception):
    """The states have not reached the step that is needed."""


class Memory:
    """What the states of a random run keep. A place is a sequence or the name of a random index, with a step."""

    def __init__(self) -> None:
        self.sequences: Any = []
        self.pinned: Any = set()
        self.missed: Any = set()
        self.lags: Any = {}

    def keeps(self, place: Any, now: int) -> bool:
        return place in self.pinned or place[1] >= now - self.lags.get(place[0], 0)

    def learn(self, place: Any, now: int) -> None:
        """A place that was missed is kept for ever. If the same lag is missed twice, that lag is kept."""
        owner, lag = place[0], now - place[1]
        if isinstance(owner, Sequence) and owner not in self.sequences:
            self.sequences.append(owner)
        elif (owner, lag) in self.missed:
            self.lags[owner] = lag
        else:
            self.missed.add((owner, lag))
            self.pinned.add(place)


def draw(name: str, k: int, n: int) -> Any:
    known, memory, now, _ = RUNS[-1]
    if (name, need(k >= 0, "a step is negative", k)) not in known:
        raise UndrawnError((name, k), n) if memory.keeps((name, k), now) else ForgottenError((name, k), now)
    return known[name, k]


class RandomSequence(Sequence):
    def fill(self, k: int) -> Any:
        """Term k, or the error that stands for it: a term with no value matters only if it is read."""
        known, memory, now, last = RUNS[-1]
        if (self, k) not in known:
            if k <= now or self not in memory.sequences:
                raise ForgottenError((self, k), now)
            if k > last:
                raise EarlyError
            try:
                known[self, k] = self.start[k]() if k < len(self.start) else self.next(k - 1)
            except ArithmeticError as error:
                known[self, k] = error
        return known[self, k]

    def __getitem__(self, k: int) -> Any:
        if isinstance(term := self.fill(need(k >= 0, "a step is negative", k)), ArithmeticError):
            raise term
        return term


def outcomes(quantity: Any, chance: Any, known: Any, *setting: Any) -> Any:
    """Each way in which the draws that a quantity needs can come out: its chance, all that is known, and the value."""
    known = dict(known)
    RUNS.append((known, *setting))
    try:
        return [(chance, known, quantity())]
    except UndrawnError as error:
        place, n = error.args
    finally:
        RUNS.pop()
    return [outcome for i in range(n) for outcome in outcomes(quantity, chance / n, {**known, place: i}, *setting)]


def advanced(states: Any, memory: Any, now: int, affine: bool) -> Any:
    """The states one step on. Equal ones are merged; where all is affine, so are those with equal draws."""

    def step() -> None:
        for x in memory.sequences:
            x.fill(now + 1)

    groups: Any = {}
    for state in states:
        for chance, known, _ in outcomes(step, *state, memory, now, mp.inf):
            kept = {place: x for place, x in known.items() if memory.keeps(place, now + 1)}
            free = [
                p for p, x in kept.items() if affine and isinstance(p[0], Sequence) and not isinstance(x, Exception)
            ]
            shapes = {p: (getattr(kept[p], "rows", 0), getattr(kept[p], "cols", 0)) for p in free}
            key = frozenset((p, shapes.get(p) or mp.nstr(x, mp.mp.dps - 5)) for p, x in kept.items())
            weight, mean = groups.get(key, (0, kept))
            kept.update({p: (weight * mean[p] + chance * kept[p]) / (weight + chance) for p in free})
            groups[key] = weight + chance, kept
    return list(groups.values())


def expectation(quantity: Any, affine: bool = False) -> Any:
    """The mean over every way in which the draws can come out, from the distribution of the run, step by step."""
    memory, now = Memory(), -1
    start: Any = [(mp.mpf(1), {})]
    states = start
    while True:
        try:
            try:
                found = [outcome for state in states for outcome in outcomes(quantity, *state, memory, now, now + 1)]
                return sum(chance * value for chance, _, value in found)
            except EarlyError:
                states, now = advanced(states, memory, now, affine), now + 1
        except ForgottenError as error:
            memory.learn(*error.args)
            states, now = start, -1


def least(solutions: Any, A: Any, b: Any, p: Any, w: Any) -> Any:
    """The solution whose x minimises norm(w*x, p) on A @ x == b, as its multipliers y show by Hoelder's inequality."""
    need(rank(beside(A, b)) == rank(A) and p >= 1, "it has no feasible point")
    q = 1 if p == mp.inf else mp.inf if p == 1 else p / mp.mpf(p - 1)
    for x, y, other in solutions:
        if (len(y), len(x)) == (A.rows, A.cols) and not any(map(gap, A * x, b)):
            value, slopes = mp.norm(each(mp.fmul, w, x), p), A.T * y
            s = array([g / c if c else 0 for g, c in zip(slopes, w, strict=True)])
            bound = mp.fdot(b, y) / mp.norm(s, q) if any(s) else 0
            dual = not any(gap(g, 0) for g, c in zip(slopes, w, strict=True) if not c)
            if rank(A) == A.cols or (dual and value - bound <= (TIE if p in (1, 2, mp.inf) else 1e-12) * (1 + value)):
                return x, s, other
    raise LookupError("no solution at hand is a minimiser")


def min_norm(solutions: Any, A: Any, b: Any, p: Any, w: Any) -> Any:
    if p == 2 and all(w):
        need(rank(beside(A, b)) == rank(A), "it has no feasible point")
        return mp.diag(w) ** -1 * pinv(A * mp.diag(w) ** -1) * b
    return least(solutions, A, b, p, w)[0]


def unique(solutions: Any, A: Any, b: Any, p: Any, w: Any) -> Any:
    """Equality in Hoelder's inequality fixes some entries, and A @ x == b must fix the rest."""
    if 1 < p < mp.inf and all(w):
        return need(rank(beside(A, b)) == rank(A), "it has no feasible point", True)
    x, s, other = least(solutions, A, b, p, w)
    if other is not None:
        return not gap(mp.norm(least([(other, y, None) for _, y, _ in solutions], A, b, p, w)[0] - x), 0)
    tight = [not gap(abs(g), 0 if p == mp.inf else mp.norm(s, mp.inf)) and p in (1, mp.inf) for g in s]
    loose = [j for j in range(A.cols) if not w[j] or (tight[j] and any(each(mp.fmul, w, x)))]
    assert rank(A) == A.cols or not loose or rank(beside(*(A[:, j] for j in loose))) == len(loose)
    return True


def contradictory(inequalities: Any, equations: Any) -> Any:
    """Farkas: the conditions, times their multipliers, add up to a false statement about no unknown."""
    terms = [weight * array(row) for row, weight in equations]
    for F, _, Z in inequalities:
        assert gap(eigvals(array(Z))[0], 0) >= 0
        terms.append(array([mp.fdot(array(Z), array(coefficient)) for coefficient in F]))
    *slopes, rest = (gap(entry, 0) for entry in sum(terms[1:], terms[0]))
    strictly = any(strict and any(array(Z)) for _, strict, Z in inequalities)
    return not any(slopes) and (rest < 0 or (rest == 0 and strictly))


class Table:
    """A function, known by rows: a point, its gradient, its value. A class may have only one of the last two.

    Rows that meet the inequalities of the class lie on a member of it.
    """

    def __init__(self, *rows: Any, is_set: bool = False) -> None:
        self.rows = [[array(part) if isinstance(part, list) else mp.mpf(part) for part in row] for row in rows]
        self.is_set = is_set

    def at(self, point: Any) -> Any:
        return [row for row in self.rows if not any(map(gap, row[0], point))]

    def meets(self, inequality: Any, others: Any = None) -> Any:
        return all(inequality(*first, *second) for first in self.rows for second in others or self.rows)

    def holds(self, point: Any) -> Any:
        """Of a set: the point is in the table, or a normal cuts it off."""
        assert self.at(point) or any(gap(mp.fdot(g, point - x), 0) > 0 for x, g, _ in self.rows)
        return bool(self.at(point))


def value(F: Any, x: Any) -> Any:
    """F is a sum of functions, as a list of (weight, table)."""
    need(all(f.holds(x) for _, f in F if f.is_set), "it is outside the set")
    return mp.fsum(weight * f.at(x)[0][-1] for weight, f in F if weight)


def grad(F: Any, x: Any) -> Any:
    return sum((weight * f.at(x)[0][1] for weight, f in F if weight), 0 * x)


def prox(F: Any, x: Any, h: Any, pull: int = 1) -> Any:
    """The point p of the tables at which pull*(p - x) + h*gradient + normal is 0."""
    F = [(1 if f.is_set else need(h > 0, "its step is not positive", h) * weight, f) for weight, f in F if weight]
    for p, _, _ in F[0][1].rows:
        for slopes in product(*([weight * g for _, g, _ in f.at(p)] for weight, f in F)):
            if not gap(mp.norm(sum(slopes, pull * (p - x))), 0):
                return p
    raise LookupError("the tables hold no such point")


def argmin(F: Any) -> Any:
    return prox(F, 0, 1, pull=0)
