"""Turns a statement about functions and per-step inputs into one about numbers and arrays.

Each function becomes a member of a family, and each input repeats with some period. So an instance of the result is
an instance of the statement, and a counterexample carries over. A proof does not.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from sympy.core.symbol import Str

from .errors import ClaimError, did_you_mean
from .families import FAMILIES, Family
from .functions import QUERIES, class_needs, class_of, distributed, is_sum, parameters_of, spread, stated
from .parser import Fixed, parse
from .signatures.functions import declared, is_function, is_indicator, members, pieces
from .sorts import RANDOM, SORTS, item_membership, per_step
from .statement import Statement
from .terms import (
    Kind,
    Let,
    Over,
    Recurrence,
    Term,
    Variable,
    apply,
    bare,
    is_apply,
    number,
    over,
    rewrite,
    step,
    substitute,
    variable,
)

TABLE = "table"  # no family: the function stays, and a table of points answers for it
PLACEMENT = {"centre": "vector", "tilt": "vector", "level": "real"}


@dataclass(frozen=True)
class Choice:
    """A family, and which of `PLACEMENT` are not left at 0."""

    family: str
    placed: tuple[str, ...] = ()


class _Words(Fixed):
    """The names in a family's texts."""

    def __init__(self, member: Term, minimised: bool, values: Mapping[str, Term]) -> None:
        own = class_of(member)
        low, least = stated(member, own.low), stated(member, own.low) if own.is_convex else number(0)
        self.low, self.high = least if minimised else low, stated(member, own.high) if own.high else None
        self.slope = stated(member, own.slope) if own.slope else number(1)
        super().__init__({"m": least, "low": low, **({} if self.high is None else {"high": self.high}), **values})

    def takes_arguments(self, name: str) -> bool:
        return name in ("bend", "steep")

    def resolve(self, name: str, arguments: tuple[Term, ...], step: Term | None) -> Term | None:
        if not arguments:
            return self.values.get(name)
        if name == "steep":
            return self.slope * abs(arguments[0])
        if self.high is None:
            return self.low + abs(arguments[0])
        return self.low + (self.high - self.low) * apply("min", abs(arguments[0]), 1)

    def read(self, text: str, **more: Term) -> Term:
        return parse(text, self, more)


class Realisation:
    """`statement` is the result. `parameters` names its variables, by function and by what they are to it."""

    def __init__(self, original: Statement, choices: Mapping[str, Choice]) -> None:
        self.original, self.choices = original, dict(choices)
        self.parameters: dict[str, dict[str, Variable]] = {}
        self._taken = {*original.universals, *original.abstract, *original.exists, *original.sequences, "t"}
        self._taken |= {header.partition("(")[0] for header in original.lets}
        self._needs: list[Term] = []
        minimised = [term.parts[0] for term in original.terms if is_apply(term, "argmin")]
        self._minimised = {declared(member).name for F in minimised for member in members(F)}
        self.shares_centre = self.has_one_centre(original)
        self.period = variable(self._fresh("period"), "size")
        for name, x in original.functions.items():
            self.parameters[name] = self._declare(x, self.choices[name])
        self.statement = self._assemble()

    @staticmethod
    def has_one_centre(statement: Statement) -> bool:
        """The minimiser of a sum is known only where its members have the same centre."""
        return any(_has_several(term.parts[0]) for term in statement.terms if is_apply(term, "argmin"))

    def _fresh(self, hint: str) -> str:
        name = next(name for count in itertools.count() if (name := hint + "_" * count) not in self._taken)
        self._taken.add(name)
        return name

    def _declare(self, x: Variable, choice: Choice) -> dict[str, Variable]:
        if choice.family == TABLE:
            return {}
        family = FAMILIES.get(choice.family)
        if family is None or not family.fits(class_of(x), is_indicator(x)):
            fits = [name for name, other in FAMILIES.items() if other.fits(class_of(x), is_indicator(x))]
            fix = did_you_mean(choice.family, fits, f"Choose from: {', '.join(fits)}.")
            raise ClaimError(f"`{choice.family}` is not a family of the class of `{x}`", fix, key=(x.name,))
        found = {}
        for role, sort in (family.parameters | {role: PLACEMENT[role] for role in choice.placed}).items():
            own = variable(self._fresh(f"{x.name}_{role}"), sort, *x.shape[: sort == "vector"])
            fixed = x.type.kind is Kind.FUNCTION or (role == "centre" and self.shares_centre)
            found[role] = own if fixed else per_step(own)
        return found

    def family(self, member: Term) -> Family:
        return FAMILIES[self.choices[declared(member).name].family]

    def _is_tabled(self, F: Term) -> bool:
        tabled = {self.choices[declared(member).name].family == TABLE for member in members(F)}
        if len(tabled) > 1:
            raise ClaimError("the members of a sum are given partly by tables")
        return tabled.pop()

    def words(self, member: Term) -> _Words:
        """The parameters of a function, or of a term of a sequence of them, and the family's abbreviations."""
        name, zero = declared(member).name, apply("zeros", *member.shape)
        values: dict[str, Term] = {"centre": zero, "tilt": zero, "level": number(0)}
        own = dict(self.parameters[name])
        centres = [roles["centre"] for roles in self.parameters.values() if "centre" in roles]
        if self.shares_centre and centres:
            if centres[1:]:
                raise ClaimError("functions whose sum is minimised have one centre", "Give it for just one of them.")
            own["centre"] = centres[0]
        values |= {role: x[member.parts[1]] if x.type.kind is Kind.INPUT else x for role, x in own.items()}
        words = _Words(member, name in self._minimised, values)
        for letter, text in self.family(member).lets.items():
            words.values = {**words.values, letter: words.read(text)}
        return words

    def _asked(self, op: str, member: Term, x: Term, h: Term) -> Term:
        family, words = self.family(member), self.words(member)
        centre, tilt, level = (words.values[role] for role in PLACEMENT)
        placed = self.choices[declared(member).name].placed
        tilted = "tilt" in placed and not family.member
        u = x if is_apply(centre, "zeros") else x - centre
        if op == "value":
            value = words.read(family.value, u=u) + tilt @ u if tilted else words.read(family.value, u=u)
            return value + level if "level" in placed and not family.member else value
        if op == "member":
            return words.read(family.member, u=u)
        if op == "grad":
            return words.read(family.gradient, u=u) + tilt if tilted else words.read(family.gradient, u=u)
        point = words.read(family.proximal, u=u - h * tilt if tilted else u, h=h)
        return point if is_apply(centre, "zeros") else centre + point

    def _minimiser(self, term: Term) -> Term:
        """Each member has its tilt as a subgradient at the centre, and lies above that tangent."""
        F, first = term.parts[0], members(term.parts[0])[0]
        if any("tilt" in self.choices[declared(member).name].placed for member in members(F)):
            balance = distributed(F, lambda member: self.words(member).values["tilt"])
            if not balance.free <= self._taken - {"t"}:
                raise ClaimError(f"no family gives `{term}` at every index")
            self._needs.append(apply("eq", balance, 0))
        centre = self.words(first).values["centre"]
        # It has a value only where the weights and the indices have.
        valued = distributed(F, lambda member: self._at(member, number(1)))
        return centre if isinstance(bare(F), Variable) else centre + 0 * valued

    def _at(self, member: Term, term: Term) -> Term:
        """A term of a sequence of functions has no value at a negative index, whatever its family uses."""
        if not is_apply(member, "input") or member.parts[1] is step():
            return term
        return apply("if", member.parts[1] >= 0, term, _nothing(term))

    def _query(self, term: Term) -> Term:
        F, x = (term.parts[::-1] if term.op == "member" else (*term.parts, term))[:2]
        if self._is_tabled(F):
            return term
        if term.op == "argmin":
            return self._minimiser(term)
        if term.op in ("value", "grad") and is_sum(F):
            return rewrite(spread(term), self._without_functions)
        if _has_several(F):
            raise ClaimError(f"no family gives `{term}`")
        member, h = members(F)[0], term.parts[2] if term.parts[2:] else number(1)
        answer = self._at(member, self._asked(term.op, member, x, h * distributed(F, lambda _: number(1))))
        return apply("if", h > 0, answer, _nothing(answer)) if term.parts[2:] else answer

    def _without_functions(self, node: Term) -> Term:
        if not is_apply(node, *QUERIES) or (answer := self._query(node)) is node:
            return node
        # An abbreviation that prints as the query did keeps the claim's words in every message.
        shown = [_named(str(part), number(0)) if is_function(part) else part for part in node.parts]
        name, arguments = (str(shown[0]), shown[1:]) if node.op == "value" else (node.op, shown)
        return _named(str(node), answer) if node.op == "member" else _named(name, answer, *arguments)

    def _array(self, x: Variable) -> Variable:
        """One period of an input: a term in each entry, row or block of rows."""
        shape = (self.period * x.shape[0], x.shape[1]) if x.shape[1:] else (self.period, *x.shape)
        return variable(x.name, "matrix" if x.shape else "vector", *shape)

    def _without_inputs(self, node: Term) -> Term:
        if not is_apply(node, "input") or (x := declared(node)).item_sort not in SORTS:
            return node
        j = node.parts[1]
        j = j % self.period if j is step() else apply("min", j, j % self.period)
        item = self._array(x)[j * x.shape[0] : j * x.shape[0] + x.shape[0]] if x.shape[1:] else self._array(x)[j]
        return _named(str(node), apply("floor", item) if node.type.kind is Kind.INTEGER else item)

    def realised(self, term: Term) -> Term:
        def spelt_out(node: Term) -> Term:
            """An abbreviation of a function has no meaning left."""
            kinds = (part.type.kind for part in (node, *node.parts))
            return node.value if isinstance(node, Let) and {Kind.FUNCTION, Kind.INPUT} & {*kinds} else node

        return rewrite(rewrite(rewrite(term, spelt_out), self._without_functions), self._without_inputs)

    def _throughout(self, x: Variable, conditions_at: Iterable[Term]) -> list[Term]:
        """Conditions on the term at the step t of an input, for each step of a period."""
        if x.type.kind is Kind.FUNCTION:
            return list(conditions_at)
        return [over("all", "j", number(0), self.period, lambda j, c=c: substitute(c, {"t": j})) for c in conditions_at]  # type: ignore[misc]

    def _sort_conditions(self, x: Variable) -> list[Term]:
        item = x if x.type.kind is Kind.FUNCTION else x[step()]
        if x.sort == RANDOM:
            return [x.parts[0] >= 1]
        if x.name not in self.original.functions:
            is_whole = item.type.kind is Kind.INTEGER
            whole = [apply("eq", apply("floor", self._array(x)), self._array(x))] if is_whole else []
            bounds = SORTS[x.item_sort].conditions(self._array(x)) if not x.shape else None
            return whole + (self._throughout(x, item_membership(item)) if bounds is None else bounds)
        needs = [x.shape[0] >= 1, *class_needs(x)]
        needs += [apply("eq", parameter, parameter) for parameter in parameters_of(x).values() if parameter.parts]
        if class_of(x).slope and self.choices[x.name].family != TABLE:
            words = self.words(item)
            steepest = words.read(f"{self.family(x).slopes} + abs(tilt)", u=apply("ones", *x.shape))
            needs += self._throughout(x, [steepest @ steepest <= words.slope**2])
        return needs

    def _assemble(self) -> Statement:
        original = self.original
        sorts = [condition for x in original.abstract.values() for condition in self._sort_conditions(x)]
        given, then = [*map(self.realised, original.given)], self.realised(original.then)
        sequences = {
            name: Recurrence(Str(name), *map(self.realised, r.parts)) for name, r in original.sequences.items()
        }
        kept = [x for x in original.declared.values() if self.choices.get(x.name, Choice(TABLE)).family == TABLE]
        own = [x for roles in self.parameters.values() for x in roles.values()]
        arrays = [self._array(x) if x.sort != x.item_sort and x.item_sort in SORTS else x for x in (*kept, *own)]
        if any(x.depth > 1 and any(self.realised(part) is not part for part in x.parts) for x in arrays):
            raise ClaimError("a sort depends on a function or an input")
        hypotheses = (*map(self.realised, (*sorts, *dict.fromkeys(self._needs))), *given)
        named = Statement({x.name: x for x in arrays}, hypotheses, then, original.exists, sequences)
        # A size that no array has is no longer implicit.
        sizes = original.sizes | ({self.period.name: self.period} if self.period in named.terms else {})
        lost = {name: x for name, x in sizes.items() if name not in named.sizes}
        return Statement(lost | named.declared, hypotheses, then, original.exists, sequences)


def _named(text: str, value: Term, *arguments: Term) -> Term:
    return Let(Str(f"{text}(…)" if arguments else text), Str(""), value, *arguments)


def _has_several(F: Term) -> bool:
    return len(members(F)) > 1 or any(isinstance(piece, Over) for piece in pieces(F))


def _nothing(like: Term) -> Term:
    """A term of the same type that has no value."""
    missing: Term = number(1) / 0
    return (
        missing > 0 if like.type.kind is Kind.TRUTH else missing * apply("ones", *like.shape) if like.shape else missing
    )
