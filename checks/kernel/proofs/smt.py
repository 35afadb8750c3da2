"""Asks z3 whether some formulas contradict each other.

Each atom is a variable. An atom with a definition (a root, abs, max, a choice) brings it along, guarded so that
it can be met whatever the other atoms are: a term that has no value, in a branch that is not taken, then
constrains nothing. z3's own division and roots are never used.
"""

from __future__ import annotations

from collections.abc import Iterable

from flint import fmpq

from lemmata.theorems import Term, is_apply

from . import normal_form
from .algebra import Algebra
from .formulas import Formula, thawed
from .knowledge import Knowledge
from .normal_form import ANY, NEGATIVE, NONNEGATIVE, NONPOSITIVE, NONZERO, POSITIVE, ZERO, Atom, Form, Signs
from .refusals import RefusalError

# nlsat is complete on the reals, and gets cleared denominators. smt knows integers, and copes with more variables.
# surface is nlsat with no definitions, which a goal that follows from bounds on its roots is better without.
ENGINES = ("nlsat", "smt", "surface")
_SYMBOLS = {POSITIVE: ">", NONNEGATIVE: ">=", NEGATIVE: "<", NONPOSITIVE: "<=", ZERO: "=", NONZERO: "distinct"}
_WORK_A_TICK = 400
_HIGHEST_DEGREE = 200


def _applied(op: str, parts: Iterable[str], empty: str) -> str:
    """An associative operation in SMT-LIB, of any number of operands."""
    listed = list(parts)
    if len(listed) > 1:
        return f"({op} {' '.join(listed)})"
    return listed[0] if listed else empty


def _number(value: fmpq) -> str:
    size = f"{abs(value.p)}.0" if value.q == 1 else f"(/ {abs(value.p)}.0 {value.q}.0)"
    return size if value >= 0 else f"(- {size})"


class _Problem:
    """The text of a problem. Wherever the formulas hold, the values of the atoms extend to a model of it."""

    def __init__(self, algebra: Algebra, knowledge: Knowledge, engine: str) -> None:
        self.knowledge, self.algebra, self.engine = knowledge, algebra, engine
        self.names: dict[object, str] = {}
        self.lines: list[str] = []
        self._open: list[Atom] = []

    def state(self, truth: str) -> None:
        self.lines.append(f"(assert {truth})")

    def _declare(self, key: object, sort: str) -> None:
        name = f"v{len(self.names)}"
        self.lines.append(f"(declare-const {name} {sort})")
        self.names[key] = f"(to_real {name})" if sort == "Int" else name

    def _atom(self, atom: Atom) -> str:
        if atom.kind == "group":
            return self._polynomial(self.algebra.powers[atom][1])
        if atom not in self.names:
            self._declare(atom, "Int" if atom.whole and self.engine == "smt" else "Real")
            self._open.append(atom)
            self._define(atom)
            self._open.pop()
        elif atom in self._open[:-1]:
            raise RefusalError("the equations make a definition circular")
        return self.names[atom]

    def _reciprocal(self, atom: Atom) -> str:
        """A variable r with a·r = 1 unless a = 0, and r > 0 just if a > 0."""
        if (key := ("reciprocal", atom)) not in self.names:
            value = self._atom(atom)
            self._declare(key, "Real")
            self.state(f"(or (= {value} 0.0) (= (* {self.names[key]} {value}) 1.0))")
            self.state(f"(= (> {value} 0.0) (> {self.names[key]} 0.0))")
        return self.names[key]

    def _polynomial(self, form: Form) -> str:
        summands = []
        for monomial, word in normal_form.in_order(form):
            if word or any(abs(e) > _HIGHEST_DEGREE for _, e in monomial):
                raise RefusalError("a degree is too high for z3")
            ordered = sorted(monomial, key=lambda factor: factor[0].key)
            factors = [(self._atom if e > 0 else self._reciprocal)(atom) for atom, e in ordered for _ in range(abs(e))]
            summands.append(_applied("*", [_number(form[monomial, word]), *factors], ""))
        return _applied("+", summands, "0.0")

    def _ratio(self, top: str, below: normal_form.Monomial, signs: Signs) -> str:
        """That top/below has one of these signs: top is multiplied by each factor that may change its sign."""
        odd = [atom for atom, e in below if e % 2 and not atom.signs <= NONNEGATIVE and signs not in (ZERO, NONZERO)]
        text = _applied("*", [top, *map(self._atom, sorted(odd, key=lambda atom: atom.key))], "")
        return f"({_SYMBOLS[signs]} {text} 0.0)"

    def _sign(self, form: Form, signs: Signs) -> str:
        """That a form has one of these signs, wherever no denominator is 0.

        nlsat has no integers, so it is also told that an integer is not strictly between 0 and ±1.
        """
        if signs not in _SYMBOLS:
            return "true" if signs else "false"
        below: normal_form.Monomial = ()
        if self.engine != "smt":
            form, below = self.algebra.cleared(form)
        top = self._polynomial(form)
        truth = self._ratio(top, below, signs)
        if self.engine != "smt" and normal_form.is_whole(form) and (key := ("whole", top)) not in self.names:
            self.names[key] = top
            self.state(f"(or (<= {top} (- 1.0)) (= {top} 0.0) (>= {top} 1.0))")
        return truth

    def _guarded(self, operand: Form, truth: str) -> str:
        """The truth, unless a denominator is 0, or is negative though `_ratio` takes it to be positive."""
        below = sorted((atom for atom, _ in self.algebra.cleared(operand)[1]), key=lambda atom: atom.key)
        faults = (f"({'<=' if atom.signs <= NONNEGATIVE else '='} {self._atom(atom)} 0.0)" for atom in below)
        return _applied("or", [*faults, truth], "")

    def _exceeds(self, own: Form, operand: Form, signs: Signs) -> str:
        """That own - operand has one of these signs.

        z3 multiplies own by the denominator. Multiplied out here, sqrt(p)**2 would become p, and where p is
        negative a square could be too, which no value of the atom would meet.
        """
        if not set(normal_form.scalars_in(own)).isdisjoint(normal_form.scalars_in(operand)):
            raise RefusalError("the equations make a definition circular")
        top, below = self.algebra.cleared(operand)
        if not below or self.engine == "smt":
            return self._sign(normal_form.minus(own, operand), signs)
        scaled = f"(* {self._polynomial(own)} {self._polynomial(normal_form.single(below))})"
        return self._ratio(f"(- {scaled} {self._polynomial(top)})", below, signs)

    def _compared(self, own: Form, operand: Form, signs: Signs) -> str:
        """That own - operand has one of these signs, if the operand is defined."""
        return self._guarded(operand, self._exceeds(own, operand, signs))

    def _define(self, atom: Atom) -> None:
        """States what is known of an atom."""
        term, own = atom.term, normal_form.single(((atom, 1),))
        if self.engine == "surface":
            self.state(self._sign(own, atom.signs or ANY))
        elif is_apply(term, "abs", "max", "min"):
            self._define_extremum(own, term)
        elif is_apply(term, "if"):
            test = self.truth(self.algebra.formula(term.parts[0]))
            chosen, otherwise = (self._compared(own, self.algebra.form(part), ZERO) for part in term.parts[1:])
            self.state(f"(ite {test} {chosen} {otherwise})")
        elif is_apply(term, "sign"):
            self._define_sign(own, self.algebra.form(term.parts[0]))
        elif is_apply(term, "floor"):
            # floor(a) ≤ a < floor(a) + 1
            operand = self.algebra.form(term.parts[0])
            self.state(self._compared(own, operand, NONPOSITIVE))
            self.state(self._compared(normal_form.total((own, normal_form.number(1))), operand, POSITIVE))
        elif atom in self.algebra.powers:
            self._define_root(own, atom)
        elif atom.signs and atom.signs != ANY:
            self.state(self._sign(own, atom.signs))

    def _define_extremum(self, own: Form, term: Term) -> None:
        """It equals one operand and bounds them all. |a| is max(a, -a)."""
        operands = [self.algebra.form(part) for part in term.parts]
        if term.op == "abs":
            operands.append(normal_form.scaled(operands[0], -1))
        self.state(_applied("or", (self._compared(own, operand, ZERO) for operand in operands), ""))
        for operand in operands:
            self.state(self._compared(own, operand, NONPOSITIVE if term.op == "min" else NONNEGATIVE))

    def _define_sign(self, own: Form, operand: Form) -> None:
        """For one s of -1, 0 and 1, the operand has the sign s and the atom equals s."""
        cases = []
        for s in (-1, 0, 1):
            cases.append(f"(and {self._sign(operand, Signs({s}))} {self._compared(own, normal_form.number(s), ZERO)})")
        self.state(self._guarded(operand, _applied("or", cases, "")))

    def _define_root(self, own: Form, atom: Atom) -> None:
        """r ≥ 0 and r**n = p. Unless the root is known to be defined, the equation holds only where p ≥ 0."""
        order, radicand = self.algebra.powers[atom]
        equation = self._exceeds(normal_form.single(((atom, order),)), radicand, ZERO)
        if all(map(self.knowledge.shows, self.algebra.conditions(atom.term))):
            self.state(self._sign(own, atom.signs))
            self.state(equation)
        else:
            self.state(self._sign(own, NONNEGATIVE))
            self.state(self._guarded(radicand, f"(or {self._sign(radicand, NEGATIVE)} {equation})"))

    def truth(self, whole: Formula) -> str:
        """A formula that is not about signs, such as one about a range or a matrix, is a Boolean variable."""
        if whole.kind in ("and", "or"):
            return _applied(whole.kind, map(self.truth, whole.parts), "true" if whole.kind == "and" else "false")
        if whole.kind == "not":
            return f"(not {self.truth(whole.parts[0])})"
        if whole.kind == "sign":
            return self._sign(thawed(whole.parts[0]), whole.parts[1])
        if whole not in self.names:
            self._declare(whole, "Bool")
        return self.names[whole]


def check(algebra: Algebra, knowledge: Knowledge, formulas: Iterable[Formula], engine: str, work: float) -> str:
    """`unsat`, `sat` or `unknown`. The limit counts z3's own steps, so that an answer repeats."""
    import z3

    if engine not in ENGINES:
        raise RefusalError(f"z3 has no engine `{engine}`")
    problem = _Problem(algebra, knowledge, engine)
    for whole in formulas:
        problem.state(problem.truth(whole))
    text, context = "\n".join(problem.lines), z3.Context()
    algebra.context.budget.spend(4_000_000 + 300 * len(text))
    solver = z3.Tactic("qfnra-nlsat", context).solver() if engine != "smt" else z3.SimpleSolver(context)
    # Some of its algebra counts no steps, so a clock stands behind the count.
    solver.set(rlimit=int(work / _WORK_A_TICK), timeout=int(work / 1e6 * 5) + 500)
    # Otherwise z3 takes Ctrl-C for itself, and answers `unknown`.
    solver.set(ctrl_c=False)
    solver.from_string(text)
    answer = str(solver.check())
    ticks = dict(iter(solver.statistics())).get("rlimit count", 0)
    algebra.context.budget.spend(work if answer == "unknown" else min(work, ticks * _WORK_A_TICK))
    return answer
