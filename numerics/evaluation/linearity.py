"""Reads off the form of a term how it depends on the draws, and moves `E` inwards where it is linear."""

from __future__ import annotations

from collections.abc import Mapping
from functools import lru_cache

from lemmata.theorems import Apply, Over, Recurrence, Sequence, Term, apply, bare, is_apply, walk

# Each is linear in all its operands together, or in each by itself. None has a domain.
_ADDITIVE = ("add", "sub", "neg", "transpose", "sum", "trace", "array")
_MULTIPLICATIVE = ("mul", "matmul", "hadamard", "outer")
_NONLINEAR = 2


class Randomness:
    """Of the terms over some sequences."""

    def __init__(self, recurrences: tuple[Recurrence, ...]) -> None:
        self.recurrences = {recurrence.name: recurrence for recurrence in recurrences}
        self._behind: dict[Term, tuple[str, ...]] = {}
        self._random: dict[Term, bool] = {}
        self._degrees: dict[Term, int] = {}

    def _sequences_behind(self, term: Term) -> tuple[str, ...]:
        if term not in self._behind:
            found: dict[str, None] = {}
            waiting = [term]
            while waiting:
                for node in walk(waiting.pop()):
                    if isinstance(node, Sequence) and node.name not in found:
                        found[node.name] = None
                        waiting.append(self.recurrences[node.name])
            self._behind[term] = tuple(found)
        return self._behind[term]

    def is_random(self, term: Term) -> bool:
        """False only if no draw is behind the term."""
        if term not in self._random:
            behind = (self.recurrences[name] for name in self._sequences_behind(term))
            self._random[term] = any(is_apply(node, "input") for node in walk(term, *behind))
        return self._random[term]

    def state_of(self, term: Term) -> tuple[str, ...]:
        """The random sequences that a term depends on."""
        return tuple(name for name in self._sequences_behind(term) if self.is_random(self.recurrences[name]))

    def is_affine(self, term: Term) -> bool:
        """Whether, once the draws are given, the term and each step behind it are affine in the terms of the random
        sequences. Which draws and terms they read, and whether they have a value, then depends on the draws alone.
        """
        steps = (part for name in self.state_of(term) for part in self.recurrences[name].parts)
        return all(self._degree(part) < _NONLINEAR for part in (term, *steps))

    def _degree(self, term: Term) -> int:
        if (term := bare(term)) not in self._degrees:
            self._degrees[term] = min(self._new_degree(term), _NONLINEAR)
        return self._degrees[term]

    def _new_degree(self, term: Term) -> int:
        if isinstance(term, Sequence):
            return int(self.is_random(term))
        if not isinstance(term, Apply | Over) or term.op == "E":
            return 0
        degrees = [self._degree(part) for part in term.parts]
        # The operands in which it is linear, and those that must not depend on the state at all.
        if isinstance(term, Over):
            linear, fixed = (degrees[3:], degrees[:3]) if term.op in ("sum", "array") else ([], degrees)
        elif term.op in _MULTIPLICATIVE:
            linear, fixed = [sum(degrees)], []
        elif term.op in _ADDITIVE:
            linear, fixed = degrees, []
        elif term.op in ("div", "index", "step"):
            linear, fixed = degrees[:1], degrees[1:]
        elif term.op == "if":
            linear, fixed = degrees[1:], degrees[:1]
        else:
            linear, fixed = [], degrees
        return _NONLINEAR if any(fixed) else max(linear, default=0)

    def distributed(self, body: Term) -> Term | None:
        """E(body) with `E` one level further in, if `body` is a linear combination of numbers.

        A sum or a multiple needs all its operands in every outcome, so both forms have a value or neither has.
        """
        body = bare(body)
        if body.shape or any(part.shape for part in body.parts):
            return None
        if isinstance(body, Over):
            if body.op != "sum" or self.is_random(body.start) or self.is_random(body.stop):
                return None
            return body.with_parts([*body.parts[:3], apply("E", body.body)])
        if not is_apply(body, "add", "sub", "neg", "mul", "div"):
            return None
        random = [self.is_random(part) for part in body.parts]
        if (body.op == "mul" and all(random)) or (body.op == "div" and random[1]):
            return None
        return body.with_parts(apply("E", part) if self.is_random(part) else part for part in body.parts)


_cached = lru_cache(maxsize=32)(Randomness)


def randomness(sequences: Mapping[str, Recurrence]) -> Randomness:
    return _cached(tuple(sequences.values()))
