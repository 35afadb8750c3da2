"""Turns a statement about functions and per-step inputs into one about numbers and arrays.

Each function becomes a member of a family, and each input repeats with some period. So an instance of the result is
an instance of the statement, and a counterexample carries over. A proof does not.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

from sympy.core.symbol import Str

from ..core.errors import ClaimError, did_you_mean
from ..core.parser import Fixed, parse
from ..core.shapes import RING, same_shape
from ..core.sorts import RANDOM, SORTS, item_membership, per_step
from ..core.statement import Statement
from ..core.substitution import rewrite
from ..core.terms import (
    Apply,
    Kind,
    Let,
    Number,
    Over,
    Recurrence,
    Term,
    Variable,
    apply,
    bare,
    is_apply,
    number,
    step,
    variable,
)
from ..operations.function_types import declared, is_function, is_indicator, members, pieces
from .families import FAMILIES, Family
from .queries import (
    QUERIES,
    class_needs,
    class_of,
    distributed,
    is_closed,
    is_sum,
    minimisers,
    parameters_of,
    spread,
    stated,
)

TABLE = "table"  # no family: the function stays, and a table of points answers for it
# The parameters that any family may have. Each is 0 unless it is given. A function that the claim minimises may bend
# down by the share `concavity` of what its class allows.
PLACEMENT = {"centre": "vector", "tilt": "vector", "level": "real", "concavity": "real"}


@dataclass(frozen=True)
class Choice:
    """A family, and which of `PLACEMENT` are not left at 0."""

    family: str
    placed: tuple[str, ...] = ()


class _Absent(Apply):
    """Stands where a query, or a term of an input, has no value, so that a message can blame the claim's own words.

    Args: its operation, an abbreviation with the name of its function and the type of its answer, then the rest.
    """

    def _derive(self) -> None:
        self.op, self.type = self.args[0].name, self.parts[0].type


class _Words(Fixed):
    """The names in a family's texts."""

    def __init__(self, member: Term, concavity: Term | None, values: Mapping[str, Term]) -> None:
        own = class_of(member)
        self.low = low = stated(member, own.low)
        least = low if own.is_convex else number(0)
        if concavity is not None:
            self.low = least if concavity is number(0) else low * apply("min", abs(concavity), 1)
        self.high = stated(member, own.high) if own.high else None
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
        # Bound indices too, since values are looked up by name.
        self._taken = {x.name for x in original.terms if isinstance(x, Variable)} | {*original.sequences, "t"}
        self._taken |= {header.partition("(")[0] for header in original.lets}
        self._needs: list[Term] = []
        # The step is never negative, but a range may bind the same name.
        self._step = None if any(isinstance(x, Over) and x.index is step() for x in original.terms) else step()
        self._has_inputs = any(x.type.kind is Kind.INPUT for x in original.abstract.values())
        self._reads_entries = original.uses("where", "all", "any")
        self._minimised = self.nonconvex_minimised(original)
        self.shares_centre = self.has_one_centre(original)
        self.period = variable(self._fresh("period"), "size")
        for name, x in original.functions.items():
            self.parameters[name] = self._declare(x, self.choices[name])
        self.statement = self._assemble()

    @staticmethod
    def has_one_centre(statement: Statement) -> bool:
        """The minimiser of a sum is known only where its members have the same centre."""
        return any(_has_several(term.parts[0]) for term in statement.terms if is_apply(term, "argmin"))

    @staticmethod
    def nonconvex_minimised(statement: Statement) -> dict[str, bool]:
        """The functions under an `argmin` whose class is not convex, and whether a `concavity` acts on each.

        It does not if the `argmin` varies with an index, a draw or an `exists`, since no hypothesis can speak of that.
        """
        fixed = [term for term in minimisers(statement) if statement.depends_on(term).isdisjoint(statement.exists)]
        found: dict[str, bool] = {}
        for term in (term for term in statement.terms if is_apply(term, "argmin")):
            for name in (declared(member).name for member in members(term.parts[0]) if not class_of(member).is_convex):
                found[name] = found.get(name, True) and term in fixed
        return found

    def _fresh(self, hint: str) -> str:
        name = next(name for count in itertools.count() if (name := hint + "_" * count) not in self._taken)
        self._taken.add(name)
        return name

    def _declare(self, x: Variable, choice: Choice) -> dict[str, Variable]:
        if choice.family == TABLE:
            if not class_of(x).interpolates:
                raise ClaimError(f"a table does not show that `{x}` is in its class", key=(x.name,))
            return {}
        family = FAMILIES.get(choice.family)
        if family is None or not family.fits(class_of(x), is_indicator(x)):
            fits = [name for name, other in FAMILIES.items() if other.fits(class_of(x), is_indicator(x))]
            fix = did_you_mean(choice.family, fits, f"Choose from: {', '.join(fits)}.")
            raise ClaimError(f"`{choice.family}` is not a family of the class of `{x}`", fix, key=(x.name,))
        if "tilt" in choice.placed and not class_of(x).tilts:
            raise ClaimError(f"a tilt may take `{x}` out of its class", key=(x.name,))
        found = {}
        for role, sort in (family.parameters | {role: PLACEMENT[role] for role in choice.placed}).items():
            own = variable(self._fresh(f"{x.name}_{role}"), sort, *x.shape[: sort == "vector"])
            fixed = x.type.kind is Kind.FUNCTION or role == "concavity" or (role == "centre" and self.shares_centre)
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
        values: dict[str, Term] = {"centre": zero, "tilt": zero, "level": number(0), "concavity": number(0)}
        own = dict(self.parameters[name])
        centres = [roles["centre"] for roles in self.parameters.values() if "centre" in roles]
        centres = [centre for centre in centres if same_shape(centre.shape, member.shape)]
        if self.shares_centre and centres:
            if centres[1:]:
                raise ClaimError("functions whose sum is minimised have one centre", "Give it for just one of them.")
            own["centre"] = centres[0]
        values |= {role: x[member.parts[1]] if x.type.kind is Kind.INPUT else x for role, x in own.items()}
        concavity = values["concavity"] if self._minimised.get(name) else number(0)
        words = _Words(member, concavity if name in self._minimised else None, values)
        for letter, text in self.family(member).lets.items():
            words.values = {**words.values, letter: words.read(text)}
        return words

    def _asked(self, op: str, member: Term, x: Term, h: Term) -> Term:
        family, words = self.family(member), self.words(member)
        centre, tilt, level = (words.values[role] for role in ("centre", "tilt", "level"))
        placed = self.choices[declared(member).name].placed
        tilted = "tilt" in placed and not family.member
        u = x if is_apply(centre, "zeros") else x - centre
        if op == "value" and not family.member:
            value = words.read(family.value, u=u) + tilt @ u if tilted else words.read(family.value, u=u)
            return value + level if "level" in placed else value
        if op == "value":
            return _only_if(words.read(family.member, u=u), words.read(family.value), member(x))
        if op == "member":
            # `where`, `all` and `any` would read the family's comparisons entry by entry.
            inside = words.read(family.member, u=u)
            return apply("all", inside) if self._reads_entries else inside
        if op == "grad":
            return words.read(family.gradient, u=u) + tilt if tilted else words.read(family.gradient, u=u)
        if not family.proximal:
            raise ClaimError(f"`prox` has no formula where `{member}` is {family.title}", "Choose another family.")
        point = words.read(family.proximal, u=u - h * tilt if tilted else u, h=h)
        return point if is_apply(centre, "zeros") else centre + point

    def _can_fall(self, member: Term) -> bool:
        """Otherwise its minorant is never negative."""
        name = declared(member).name
        bends_down = self._minimised.get(name, False) and "concavity" in self.choices[name].placed
        return bends_down and self.family(member).can_fall

    def _minorant(self, member: Term) -> Term:
        return self.words(member).read(self.family(member).minorant) + apply("zeros", *member.shape)

    def _minimiser(self, term: Term) -> Term:
        """The centre, under hypotheses that make it a minimiser.

        With u = x - centre, each member has f(x) >= f(centre) + tilt @ u + sum(minorant*u**2)/2. No weight is negative,
        so the sum F meets the same with the weighted sums T of the tilts and Q of the minorants. If T = 0 and Q >= 0,
        then F(x) >= F(centre) for every x, whether or not the members are convex. With a set among them, T is minus
        the set's tilt, and its `leeway` gives the same for every x in the set.
        """
        F, first = term.parts[0], members(term.parts[0])[0]
        if any(map(self._can_fall, members(F))):
            room = distributed(F, self._minorant)
            for C in filter(is_indicator, members(F)):
                room = self.words(C).read(self.family(C).leeway, Q=room)
            self._needs.append(_named(f"{F} does not bend below its value at the centre", room >= 0))
        if any("tilt" in self.choices[declared(member).name].placed for member in members(F)):
            balance = distributed(F, lambda member: self.words(member).values["tilt"])
            if not is_closed(balance) or self.original.depends_on(balance) & self.original.exists.keys():
                raise ClaimError(f"no family with a tilt gives `{term}` for every index and every `exists` value")
            self._needs.append(_named(f"the tilts of {F} add up to 0", apply("eq", balance, 0)))
        centre = self.words(first).values["centre"]
        # It has a value only where the weights and the indices have.
        valued = distributed(F, lambda member: self._at(member, number(1)))
        if isinstance(bare(F), Variable):
            return centre
        # 0*f and 0*g are one function, and so have one minimiser.
        return centre + 0 * valued if self.shares_centre else apply("sign", valued) * centre

    def _at(self, member: Term, term: Term) -> Term:
        """A term of an input has a value only at a whole index that is not negative, whatever stands for it."""
        if not is_apply(member, "input") or (j := member.parts[1]) is self._step:
            return term
        term = _only_if(j >= 0, term, member)
        for whole in _wholeness(j):
            # Used as an index, j gets the blame for not being whole.
            blamed = _named(str(j), apply("floor", apply("zeros", 1)[j]))
            term = _only_if(whole, term, member.with_parts((member.parts[0], blamed)))
        return term

    def _query(self, term: Term) -> Term:
        F, x = (term.parts[::-1] if term.op == "member" else (*term.parts, term))[:2]
        if self._is_tabled(F):
            return term
        if term.op == "argmin":
            return self._minimiser(term)
        if term.op in ("value", "grad") and is_sum(F):
            total = rewrite(spread(term), self._without_functions)
            # A sum over an empty range would not ask for the point.
            return total + 0 * apply("sum", x) if any(isinstance(piece, Over) for piece in pieces(F)) else total
        if _has_several(F):
            raise ClaimError(f"no family gives `{term}`")
        member, h = members(F)[0], term.parts[2] if term.parts[2:] else number(1)
        # A family acts entry by entry, but a function needs its whole point, and a slice has a value only as a whole.
        x = x[:] if self._reads_entries else x
        answer = self._at(member, self._asked(term.op, member, x, h * distributed(F, lambda _: number(1))))
        return _only_if(h > 0, answer, term) if term.parts[2:] else answer

    def _without_functions(self, node: Term) -> Term:
        if not _is_open(node, *QUERIES) or (answer := self._query(node)) is node:
            return node
        # An abbreviation that prints as the query did keeps the claim's words in every message.
        shown = [_named(str(part), number(0)) if is_function(part) else part for part in node.parts]
        name, arguments = (str(shown[0]), shown[1:]) if node.op == "value" else (node.op, shown)
        if node.op == "value" and is_apply(node.parts[0], "add", "mul", "div"):
            name = f"({name})"
        return _named(str(node), answer) if node.op == "member" else _named(name, answer, *arguments)

    def _array(self, x: Variable) -> Variable:
        """One period of an input: a term in each entry, row or block of rows."""
        shape = (self.period * x.shape[0], x.shape[1]) if x.shape[1:] else (self.period, *x.shape)
        return variable(x.name, "matrix" if x.shape else "vector", *shape)

    def _without_inputs(self, node: Term) -> Term:
        if not _is_open(node, "input") or (x := declared(node)).item_sort not in SORTS:
            return node
        j, array = node.parts[1], self._array(x)
        place = j % self.period
        if x.shape[1:]:
            rows = array[place * x.shape[0] : place * x.shape[0] + x.shape[0]]
            # The shape of the slice is spelt with the index, which no sum over that index would accept.
            item = self._at(node, apply("zeros", *x.shape) + rows)
        else:
            # Unlike a branch, a negative index that is out of range lets a long sum be evaluated at once.
            item = array[_named(str(j), place if j is self._step else apply("min", j, place))]
        return _named(str(node), apply("floor", item) if node.type.kind is Kind.INTEGER else item)

    def realised(self, term: Term) -> Term:
        def spelt_out(node: Term) -> Term:
            """An abbreviation of a function has no meaning left."""
            kinds = (part.type.kind for part in (node, *node.parts))
            return node.value if isinstance(node, Let) and {Kind.FUNCTION, Kind.INPUT} & {*kinds} else node

        answered = rewrite(rewrite(term, spelt_out), self._without_functions)
        return rewrite(answered, self._without_inputs) if self._has_inputs else answered

    def _throughout(self, x: Variable, conditions_on: Callable[[Term], Iterable[Term]]) -> list[Term]:
        """Conditions on a function, or on each term of a period of an input."""
        if x.type.kind is Kind.FUNCTION:
            return list(conditions_on(x))
        j = variable(self._fresh("j"), "index")
        return [Over(Str("all"), j, number(0), self.period, condition) for condition in conditions_on(x[j])]

    def _bounded_slope(self, member: Term) -> list[Term]:
        words = self.words(member)
        steepest = words.read(f"{self.family(member).slopes} + abs(tilt)", u=apply("ones", *member.shape))
        return [steepest @ steepest <= words.slope**2]

    def _sort_conditions(self, x: Variable) -> list[Term]:
        # No array need have these sizes, so nothing else would check them.
        whole = [c for size in (x.parts if x.sort == RANDOM else x.shape) for c in _wholeness(size)]
        if x.sort == RANDOM:
            return [*whole, x.parts[0] >= 1]
        if x.name not in self.original.functions:
            if x.shape:
                return [*whole, *self._throughout(x, item_membership)]
            sort, array = SORTS[x.item_sort], self._array(x)
            whole = [apply("eq", apply("floor", array), array)] if sort.kind is Kind.INTEGER else []
            return whole + sort.conditions(array)
        needs = [*whole, x.shape[0] >= 1, *class_needs(x)]
        needs += [apply("eq", parameter, parameter) for parameter in parameters_of(x).values() if parameter.parts]
        if class_of(x).slope and self.choices[x.name].family != TABLE:
            needs += self._throughout(x, self._bounded_slope)
        return needs

    def _assemble(self) -> Statement:
        original = self.original
        sorts = [self.realised(condition) for x in original.abstract.values() for condition in self._sort_conditions(x)]
        given, then = [*map(self.realised, original.given)], self.realised(original.then)
        sequences = {
            name: Recurrence(Str(name), *map(self.realised, r.parts)) for name, r in original.sequences.items()
        }
        kept = [x for x in original.declared.values() if self.choices.get(x.name, Choice(TABLE)).family == TABLE]
        own = [x for roles in self.parameters.values() for x in roles.values()]
        arrays = [self._array(x) if x.sort != x.item_sort and x.item_sort in SORTS else x for x in (*kept, *own)]
        if any(x.depth > 1 and any(self.realised(part) is not part for part in x.parts) for x in arrays):
            raise ClaimError("a sort depends on a function or an input")
        hypotheses = (*sorts, *map(self.realised, dict.fromkeys(self._needs)), *given)
        named = Statement({x.name: x for x in arrays}, hypotheses, then, original.exists, sequences)
        # A size that no array has is no longer implicit.
        sizes = dict(original.sizes)
        # With no variable left, its one instance would pass for a proof of the statement.
        if self.period in named.terms or (
            named.is_concrete and not (original.is_concrete or sizes or named.universals)
        ):
            sizes[self.period.name] = self.period
        lost = {name: x for name, x in sizes.items() if name not in named.sizes}
        return Statement(lost | named.declared, hypotheses, then, original.exists, sequences)


def _is_whole(term: Term) -> bool:
    """By its spelling. The type does not tell: 2**k has that of an integer."""
    term = bare(term)
    if isinstance(term, Number | Variable) or is_apply(term, "floor", "input"):
        return term.type.kind is Kind.INTEGER
    return is_apply(term, *RING, "mod", "min", "max") and all(map(_is_whole, term.parts))


def _wholeness(term: Term) -> list[Term]:
    """The condition that an index or a size is whole, unless it always is."""
    return [] if _is_whole(term) else [apply("eq", apply("floor", term), term)]


def _named(text: str, value: Term, *arguments: Term) -> Term:
    return Let(Str(f"{text}(…)" if arguments else text), Str(""), value, *arguments)


def _has_several(F: Term) -> bool:
    return len(members(F)) > 1 or any(isinstance(piece, Over) for piece in pieces(F))


def _is_open(node: Term, *ops: str) -> bool:
    return is_apply(node, *ops) and not isinstance(node, _Absent)


def _only_if(condition: Term, answer: Term, asked: Term) -> Term:
    """Elsewhere `asked` has no value, through the fault of its last operand."""
    name = _named(str(asked.parts[0]), answer)
    return apply("if", condition, answer, _Absent(asked.args[0], name, *asked.parts[1:]))
