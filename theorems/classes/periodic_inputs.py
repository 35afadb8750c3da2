"""Per-step inputs that repeat, so that one array holds all their terms."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from sympy.core.symbol import Str

from ..core.sorts import SORTS
from ..core.statement import Statement
from ..core.terms import Kind, Over, Term, Variable, apply, is_apply, number, step, variable
from ..operations.function_types import declared
from .answer_conditions import is_unanswered, named, only_if, wholeness


def holds_numbers(x: Variable) -> bool:
    """Whether it is an input of numbers or arrays, and not of functions or draws."""
    return x.sort != x.item_sort and x.item_sort in SORTS


class PeriodicInputs:
    """Term j of each input is term j % period of its array."""

    def __init__(self, statement: Statement, period: Variable) -> None:
        self.period = period
        # The step is a natural number, unless a range binds the same name.
        is_rebound = any(isinstance(x, Over) and x.index is step() for x in statement.terms)
        self._step = None if is_rebound else step()

    def array(self, x: Variable) -> Variable:
        """One period of an input: a term in each entry, row or block of rows."""
        match x.shape:
            case (rows, columns):
                return variable(x.name, "matrix", self.period * rows, columns)
            case (length,):
                return variable(x.name, "matrix", self.period, length)
        return variable(x.name, "vector", self.period)

    def throughout(self, x: Variable, j: Variable, conditions_on: Callable[[Term], Iterable[Term]]) -> list[Term]:
        """That each term x[j] of a period meets some conditions."""
        return [Over(Str("all"), j, number(0), self.period, condition) for condition in conditions_on(x[j])]

    def guarded(self, item: Term, answer: Term) -> Term:
        """The answer, but if `item` is a term of an input, only where its index is a natural number."""
        if not is_apply(item, "input") or (j := item.parts[1]) is self._step:
            return answer
        answer = only_if(j >= 0, answer, item)
        for whole in wholeness(j):
            # Used as an index, j gets the blame for not being whole.
            blamed = named(str(j), apply("floor", apply("zeros", 1)[j]))
            answer = only_if(whole, answer, item.with_parts((item.parts[0], blamed)))
        return answer

    def looked_up(self, node: Term) -> Term:
        """A term of an input as a part of its array. Any other node is left as it is."""
        if not is_unanswered(node, "input") or not holds_numbers(x := declared(node)):
            return node
        j, array = node.parts[1], self.array(x)
        place = j % self.period
        if len(x.shape) == 2:
            rows = array[place * x.shape[0] : place * x.shape[0] + x.shape[0]]
            # The shape of the slice is spelt with the index, which no sum over that index would accept.
            item = self.guarded(node, apply("zeros", *x.shape) + rows)
        else:
            # Unlike a branch, a negative index that is out of range lets a long sum be evaluated at once.
            item = array[named(str(j), place if j is self._step else apply("min", j, place))]
        return named(str(node), apply("floor", item) if node.type.kind is Kind.INTEGER else item)
