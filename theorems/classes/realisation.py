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
from ..core.shapes import same_shape
from ..core.sorts import RANDOM, SORTS, item_membership, per_step
from ..core.statement import Statement
from ..core.substitution import rewrite
from ..core.terms import Kind, Let, Over, Recurrence, Term, Variable, apply, bare, is_apply, number, variable
from ..operations.function_types import declared, is_function, members, pieces
from .answer_conditions import is_unanswered, named, only_if, wholeness
from .centres import centre_is_least, has_one_centre, nonconvex_minimised
from .explicit_functions import ExplicitFunction, Words
from .families import FAMILIES, Family
from .periodic_inputs import PeriodicInputs, holds_numbers
from .queries import QUERIES, class_needs, class_of, distributed, has_several, is_sum, parameters_of, spread

TABLE = "table"  # no family: the function stays, and a table of points answers for it
# The parameters that any family may have. Each is 0 unless it is given. A function that the claim minimises may bend
# down by the share `concavity` of what its class allows.
PLACEMENT = {"centre": "vector", "tilt": "vector", "level": "real", "concavity": "real"}


@dataclass(frozen=True)
class Choice:
    """A family, and which of `PLACEMENT` are not left at 0."""

    family: str
    placed: tuple[str, ...] = ()


def _need_in_class(f: Variable, choice: Choice) -> None:
    """Only the declaration of the class can grant that."""
    own = class_of(f)
    if choice.family == TABLE:
        if not own.interpolates:
            raise ClaimError(f"a table does not show that `{f}` is in its class", key=(f.name,))
    elif choice.family not in own.families:
        fix = did_you_mean(choice.family, own.families, f"Choose from: {', '.join(own.families) or 'none'}.")
        raise ClaimError(f"`{choice.family}` is not a family of the class of `{f}`", fix, key=(f.name,))
    elif "tilt" in choice.placed and not own.tilts:
        raise ClaimError(f"a tilt may take `{f}` out of its class", key=(f.name,))


def _as_written(query: Term, answer: Term) -> Term:
    """The answer under an abbreviation that prints as the query did, which keeps the claim's words in messages."""
    if query.op == "member":
        return named(str(query), answer)
    shown = [named(str(part), number(0)) if is_function(part) else part for part in query.parts]
    if query.op != "value":
        return named(query.op, answer, *shown)
    function, point = shown
    needs_brackets = is_apply(query.parts[0], "add", "mul", "div")
    return named(f"({function})" if needs_brackets else str(function), answer, point)


def _spelt_out(node: Term) -> Term:
    """An abbreviation of a function or an input has no meaning left."""
    if isinstance(node, Let) and any(part.type.kind in (Kind.FUNCTION, Kind.INPUT) for part in (node, *node.parts)):
        return node.value
    return node


class Realisation:
    """`statement` is the result. `parameters` names its variables, by function and by what they are to it."""

    def __init__(self, original: Statement, choices: Mapping[str, Choice]) -> None:
        self.original, self.choices = original, dict(choices)
        # Bound indices too, since values are looked up by name.
        self._taken = {x.name for x in original.terms if isinstance(x, Variable)} | {*original.sequences, "t"}
        self._taken |= {header.partition("(")[0] for header in original.lets}
        self._needs: list[Term] = []  # what makes each `argmin` one
        self._has_inputs = any(x.type.kind is Kind.INPUT for x in original.abstract.values())
        self._reads_entries = original.uses("where", "all", "any")
        self._minimised = nonconvex_minimised(original)
        self._shares_centre = has_one_centre(original)
        self.period = variable(self._fresh("period"), "size")
        self._inputs = PeriodicInputs(original, self.period)
        self.parameters = {name: self._declare(f, self.choices[name]) for name, f in original.functions.items()}
        self.statement = self._assemble()

    def realised(self, term: Term) -> Term:
        """A term of the original statement, in the variables of the new one."""
        answered = rewrite(rewrite(term, _spelt_out), self._answered)
        return rewrite(answered, self._inputs.looked_up) if self._has_inputs else answered

    # The parameters of the functions

    def _fresh(self, hint: str) -> str:
        name = next(name for count in itertools.count() if (name := hint + "_" * count) not in self._taken)
        self._taken.add(name)
        return name

    def _declare(self, f: Variable, choice: Choice) -> dict[str, Variable]:
        """A variable for each parameter. In a sequence of functions it is an input, unless all terms share it."""
        _need_in_class(f, choice)
        if choice.family == TABLE:
            return {}
        sorts = FAMILIES[choice.family].parameters | {role: PLACEMENT[role] for role in choice.placed}
        found = {}
        for role, sort in sorts.items():
            x = variable(self._fresh(f"{f.name}_{role}"), sort, *(f.shape if sort == "vector" else ()))
            is_shared = role == "concavity" or (role == "centre" and self._shares_centre)
            found[role] = per_step(x) if f.type.kind is Kind.INPUT and not is_shared else x
        return found

    def _common_centre(self, member: Term) -> dict[str, Variable]:
        given = (roles["centre"] for roles in self.parameters.values() if "centre" in roles)
        centres = [centre for centre in given if same_shape(centre.shape, member.shape)]
        if len(centres) > 1:
            raise ClaimError("functions whose sum is minimised have one centre", "Give it for just one of them.")
        return {"centre": centres[0]} if centres else {}

    def family(self, member: Term) -> Family:
        return FAMILIES[self.choices[declared(member).name].family]

    def words(self, member: Term) -> Words:
        """The parameters of a function, or of a term of a sequence of them, and the family's abbreviations."""
        name, zero = declared(member).name, apply("zeros", *member.shape)
        given = self.parameters[name] | (self._common_centre(member) if self._shares_centre else {})
        values = {role: zero if sort == "vector" else number(0) for role, sort in PLACEMENT.items()}
        values |= {role: x[member.parts[1]] if x.type.kind is Kind.INPUT else x for role, x in given.items()}
        concavity = None
        if name in self._minimised:
            concavity = values["concavity"] if self._minimised[name] else number(0)
        return Words(member, self.family(member), values, concavity)

    def _explicit(self, member: Term) -> ExplicitFunction:
        placed = self.choices[declared(member).name].placed
        return ExplicitFunction(member, self.family(member), placed, self.words(member))

    # The answers to queries

    def _is_tabled(self, F: Term) -> bool:
        tabled = {self.choices[declared(member).name].family == TABLE for member in members(F)}
        if len(tabled) > 1:
            raise ClaimError("the members of a sum are given partly by tables")
        return tabled.pop()

    def _answered(self, node: Term) -> Term:
        """A query as a formula. One that a table answers, and any other node, is left as it is."""
        if not is_unanswered(node, *QUERIES):
            return node
        F = node.parts[1] if node.op == "member" else node.parts[0]
        if self._is_tabled(F):
            return node
        if node.op == "argmin":
            return _as_written(node, self._minimiser(node))
        x = node.parts[0] if node.op == "member" else node.parts[1]
        if node.op in ("value", "grad") and is_sum(F):
            return _as_written(node, self._of_sum(node, F, x))
        return _as_written(node, self._of_one(node, F, x))

    def _minimiser(self, argmin: Term) -> Term:
        F = argmin.parts[0]
        self._needs += centre_is_least(self.original, argmin, self._explicit)
        centre = self._explicit(members(F)[0]).centre
        if isinstance(bare(F), Variable):
            return centre
        # It has a value only where the weights and the indices have.
        weight = distributed(F, lambda member: self._inputs.guarded(member, number(1)))
        # 0*f and 0*g are one function, and so have one minimiser.
        return centre + 0 * weight if self._shares_centre else apply("sign", weight) * centre

    def _of_sum(self, query: Term, F: Term, x: Term) -> Term:
        total = rewrite(spread(query), self._answered)
        # A sum over an empty range would not ask for the point.
        return total + 0 * apply("sum", x) if any(isinstance(piece, Over) for piece in pieces(F)) else total

    def _of_one(self, query: Term, F: Term, x: Term) -> Term:
        """F is one function, which under `prox` may have a weight."""
        if has_several(F):
            raise ClaimError(f"no family gives `{query}`")
        f, has_step = self._explicit(members(F)[0]), len(query.parts) == 3
        h = query.parts[2] if has_step else number(1)
        # A family acts entry by entry, but a function needs its whole point, and a slice has a value only as a whole.
        x = x[:] if self._reads_entries else x
        match query.op:
            case "value":
                answer = f.value(x)
            case "grad":
                answer = f.gradient(x)
            case "member":
                # `where`, `all` and `any` would read the family's comparisons entry by entry.
                answer = apply("all", f.contains(x)) if self._reads_entries else f.contains(x)
            case _:
                answer = f.proximal(x, h * distributed(F, lambda _: number(1)))
        answer = self._inputs.guarded(f.member, answer)
        return only_if(h > 0, answer, query) if has_step else answer

    # The new statement

    def _throughout(self, x: Variable, conditions_on: Callable[[Term], Iterable[Term]]) -> list[Term]:
        """Conditions on a function, or on each term of a period of an input."""
        if x.type.kind is Kind.FUNCTION:
            return list(conditions_on(x))
        return self._inputs.throughout(x, variable(self._fresh("j"), "index"), conditions_on)

    def _class_conditions(self, f: Variable) -> list[Term]:
        needs = [f.shape[0] >= 1, *class_needs(f)]
        # Each parameter must have a value.
        needs += [apply("eq", parameter, parameter) for parameter in parameters_of(f).values() if parameter.parts]
        if class_of(f).slope and self.choices[f.name].family != TABLE:
            needs += self._throughout(f, lambda member: [self._explicit(member).bounded_slope()])
        return needs

    def _input_conditions(self, x: Variable) -> list[Term]:
        if x.shape:
            return self._throughout(x, item_membership)
        sort, array = SORTS[x.item_sort], self._inputs.array(x)
        whole = [apply("eq", apply("floor", array), array)] if sort.kind is Kind.INTEGER else []
        return whole + sort.conditions(array)

    def _sort_conditions(self, x: Variable) -> list[Term]:
        """What the sort of a function, an input or a draw says."""
        # No array need have these sizes, so nothing else would check them.
        sizes = x.parts if x.sort == RANDOM else x.shape
        whole = [condition for size in sizes for condition in wholeness(size)]
        if x.sort == RANDOM:
            return [*whole, x.parts[0] >= 1]
        return whole + (self._class_conditions(x) if x.name in self.original.functions else self._input_conditions(x))

    def _variables(self) -> dict[str, Variable]:
        """The original ones, with parameters in place of explicit functions and arrays in place of inputs."""
        explicit = {name for name, choice in self.choices.items() if choice.family != TABLE}
        kept = [x for x in self.original.declared.values() if x.name not in explicit]
        new = [x for roles in self.parameters.values() for x in roles.values()]
        variables = [self._inputs.array(x) if holds_numbers(x) else x for x in (*kept, *new)]
        if any(self.realised(part) is not part for x in variables if x.depth > 1 for part in x.parts):
            raise ClaimError("a sort depends on a function or an input")
        return {x.name: x for x in variables}

    def _lost_sizes(self, draft: Statement) -> dict[str, Variable]:
        """The sizes that no array has any more, and that must therefore be declared."""
        sizes = dict(self.original.sizes)
        # With no variable left, its one instance would pass for a proof of the statement.
        seems_closed = draft.is_concrete and not (self.original.is_concrete or sizes or draft.universals)
        if seems_closed or self.period in draft.terms:
            sizes[self.period.name] = self.period
        return {name: x for name, x in sizes.items() if name not in draft.sizes}

    def _assemble(self) -> Statement:
        original = self.original
        sorts = [self.realised(condition) for x in original.abstract.values() for condition in self._sort_conditions(x)]
        given, then = [*map(self.realised, original.given)], self.realised(original.then)
        sequences = {
            name: Recurrence(Str(name), *map(self.realised, r.parts)) for name, r in original.sequences.items()
        }
        variables = self._variables()
        # Only now has every `argmin` been met.
        hypotheses = (*sorts, *map(self.realised, dict.fromkeys(self._needs)), *given)
        draft = Statement(variables, hypotheses, then, original.exists, sequences)
        return Statement(self._lost_sizes(draft) | draft.declared, hypotheses, then, original.exists, sequences)
