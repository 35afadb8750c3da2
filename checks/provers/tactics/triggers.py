"""Instantiates a law wherever its trigger matches, as an SMT solver does by E-matching.

docs/proofs.md describes the keys of a trigger. A trigger only chooses instances, and the kernel checks each one.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from enum import StrEnum, auto
from functools import cache, partial
from typing import Any

from lemmata.theorems import (
    ClaimError,
    Statement,
    Term,
    Variable,
    as_column,
    is_apply,
    read_statement,
    substitute,
    term_reader,
)

from ...kernel.proofs import Atom, laws
from ..core.goal_parts import Atoms, atoms_of
from ..core.scope import ProofScope
from .matching import Bindings, TermIndex, match

_KEYS = {"on", "near", "when", "unless", "with", "parts", "wide", "unordered", "monomials", "guarded", "depth"}


class Stage(StrEnum):
    """The points of a search at which triggers are matched. Each has its own terms in play."""

    GOAL = auto()
    DEFINITIONS = auto()
    NUMBERS = auto()
    MATRICES = auto()
    SPECTRA = auto()
    VECTORS = auto()
    NORMS = auto()
    EIGENVECTORS = auto()


@dataclass(frozen=True)
class Trigger:
    sought: tuple[tuple[Term, ...], ...]  # the patterns that bind variables, each with its alternatives
    present: tuple[Term, ...]  # those that bind none, and are looked up by their normal form
    near: tuple[Term, ...]
    when: tuple[Term, ...]
    unless: tuple[Term, ...]
    values: Mapping[str, Term]
    parts: tuple[int | None, ...]
    wide: bool
    unordered: bool
    monomials: bool
    guarded: bool
    depth: int


@dataclass(frozen=True)
class Triggered:
    """A law or a lemma, with its triggers for one stage."""

    name: str  # as `Scope.law` takes it
    statement: Callable[[], Statement]  # most are never read, since nothing matches
    triggers: tuple[Trigger, ...]
    most: Mapping[str, int] = field(default_factory=dict)  # instances, in the "narrow" and the "wide" round


@dataclass(frozen=True)
class InPlay:
    """What triggers are matched against."""

    index: TermIndex
    atoms: Atoms = field(default_factory=dict)
    wide: bool = False
    focus: Term | None = None  # if there is one, a trigger's first pattern must match it


def _listed(value: str | list[str]) -> list[str]:
    return [value] if isinstance(value, str) else value


def read_trigger(entry: Mapping[str, Any], read: Callable[[str], Term]) -> Trigger:
    """For any statement. `read` parses text in its variables, and in any others that the patterns use."""
    if unknown := entry.keys() - _KEYS:
        raise ClaimError(f"a trigger has no key `{min(unknown)}`")

    def terms(key: str) -> tuple[Term, ...]:
        return tuple(map(read, _listed(entry.get(key, []))))

    sought: list[tuple[Term, ...]] = []
    present: list[Term] = []
    bound: set[str] = set()
    for text in _listed(entry["on"]):
        alternatives = tuple(read(alternative.strip()) for alternative in text.split("|"))
        if sought and len(alternatives) == 1 and alternatives[0].free <= bound:
            present.append(alternatives[0])
        else:
            sought.append(alternatives)
            bound |= alternatives[0].free
    return Trigger(
        sought=tuple(sought),
        present=tuple(present),
        near=terms("near"),
        when=terms("when"),
        unless=terms("unless"),
        values={name: read(text) for name, text in entry.get("with", {}).items()},
        parts=tuple(entry.get("parts", [None])),
        wide=entry.get("wide", False),
        unordered=entry.get("unordered", False),
        monomials=entry.get("monomials", False),
        guarded=entry.get("guarded", False),
        depth=entry.get("depth", 0),
    )


@cache
def _law_reader() -> Callable[[str], Term]:
    return cache(term_reader(read_statement({"then": "0 == 0"}), laws.sorts()))


@cache
def laws_at(stage: Stage) -> tuple[Triggered, ...]:
    """The laws that have triggers for a stage."""
    read = _law_reader()
    found = []
    for name in laws.law_names():
        entry = laws.table()[name]
        try:
            triggers = tuple(read_trigger(own, read) for own in entry.get("triggers", {}).get(stage, []))
        except ClaimError as error:
            # A prover takes a ClaimError for a dead end, and would go on without the laws of this stage.
            raise ValueError(f"a trigger of the law `{name}` cannot be read: {error.cause}") from error
        if triggers:
            found.append(Triggered(name, partial(laws.law, name), triggers, entry.get("most", {})))
    # A law that needs a limit matches almost anything, and z3 does better with the likelier facts first.
    return tuple(sorted(found, key=lambda law: bool(law.most)))


def _filled(pattern: Term, bound: Bindings) -> Term:
    return substitute(pattern, {name: as_column(value) for name, value in bound.items()})


@dataclass(frozen=True)
class _Match:
    trigger: Trigger
    terms: tuple[Term, ...]  # one for each pattern so far
    bound: Bindings


def _extended(found: _Match, alternatives: tuple[Term, ...], play: InPlay) -> Iterator[_Match]:
    """By each further term that matches one of the alternatives."""
    is_focused = play.focus is not None and not found.terms
    for pattern in alternatives:
        for term in play.index.candidates(pattern):
            if term in found.terms or (is_focused and term is not play.focus):
                continue
            if (bound := match(pattern, term, found.bound)) is not None:
                yield _Match(found.trigger, (*found.terms, term), bound)


def _matches(scope: ProofScope, trigger: Trigger, play: InPlay) -> list[_Match]:
    """Each way to match the sought patterns with distinct terms."""
    matches = [_Match(trigger, (), {})]
    seen: set[frozenset[Term]] = set()
    for alternatives in trigger.sought:
        longer = [own for found in matches for own in _extended(found, alternatives, play)]
        if not longer:
            return []
        matches = []
        for found in longer:
            values = frozenset(found.bound.values())
            is_repeated = trigger.unordered and values in seen
            if not is_repeated and (not trigger.monomials or len(scope.form(found.terms[-1])) == 1):
                seen.add(values)
                matches.append(found)
    return matches


def _new_atoms(scope: ProofScope, term: Term, play: InPlay) -> set[Atom]:
    """The atoms of a term's normal form that are not in play. Variables and reciprocals are never new."""
    if term.shape:
        atoms: Iterable[Atom] = (atom for _, word in scope.form(term) for atom, _ in word)
    else:
        atoms = atoms_of(scope.algebra, term)
    return {a for a in atoms if a not in play.atoms and a.kind != "group" and not isinstance(a.term, Variable)}


def _is_plain(scope: ProofScope, condition: Term) -> bool:
    return scope.is_trivial(condition) if is_apply(condition, "eq") else scope.knows(condition)


def _applies(scope: ProofScope, found: _Match, play: InPlay) -> bool:
    trigger, bound = found.trigger, found.bound
    if any(_new_atoms(scope, _filled(pattern, bound), play) for pattern in trigger.present):
        return False
    new = {atom for pattern in trigger.near for atom in _new_atoms(scope, _filled(pattern, bound), play)}
    if len(new) > (1 if play.wide else 0):
        return False
    if not all(_is_plain(scope, _filled(condition, bound)) for condition in trigger.when):
        return False
    return not any(_is_plain(scope, _filled(condition, bound)) for condition in trigger.unless)


def _values(law: Triggered, found: _Match) -> dict[str, Term]:
    """Of the statement's variables."""
    known = found.bound | {name: _filled(term, found.bound) for name, term in found.trigger.values.items()}
    return {name: known[name] for name in law.statement().variables}


def _applicable(scope: ProofScope, law: Triggered, play: InPlay) -> Iterator[_Match]:
    """In the order of the terms. Where two matches give values with the same normal forms, the first one counts."""
    triggers = [trigger for trigger in law.triggers if play.wide or not trigger.wide]
    matches = [found for trigger in triggers for found in _matches(scope, trigger, play)]
    matches.sort(key=lambda found: [play.index.places[term] for term in found.terms])
    seen = set()
    for found in matches:
        if _applies(scope, found, play):
            forms = tuple(frozenset(scope.form(value).items()) for value in _values(law, found).values())
            if forms not in seen:
                seen.add(forms)
                yield found


def _chosen(scope: ProofScope, law: Triggered, play: InPlay) -> Iterable[_Match]:
    """If the law limits its instances, those whose first `near` term has the shortest normal form."""
    matches = _applicable(scope, law, play)
    most = law.most.get("wide" if play.wide else "narrow")
    if most is None:
        return matches

    def length(found: _Match) -> int:
        near = found.trigger.near
        return len(scope.form(_filled(near[0], found.bound))) if near else 0

    return sorted(matches, key=length)[:most]


def fire(scope: ProofScope, library: Iterable[Triggered], play: InPlay) -> bool:
    """Adds the instances that triggers ask for, if their hypotheses can be shown. Returns whether there was one."""
    fired = False
    for law in library:
        for found in _chosen(scope, law, play):
            trigger, values = found.trigger, _values(law, found)
            for part in trigger.parts:
                if scope.law(law.name, trigger.depth, values, guarded=trigger.guarded, part=part) is not None:
                    fired = True
    return fired


def fire_laws(
    scope: ProofScope,
    stage: Stage,
    terms: Iterable[Term],
    atoms: Atoms | None = None,
    *,
    wide: bool = False,
    focus: Term | None = None,
) -> bool:
    """`fire`, for the laws of a stage."""
    return fire(scope, laws_at(stage), InPlay(TermIndex(terms), atoms or {}, wide, focus))


def fire_laws_by_term(scope: ProofScope, stage: Stage, terms: list[Term], atoms: Atoms | None = None) -> None:
    """The same instances as `fire_laws`, in the order of the terms and not of the laws."""
    index = TermIndex(terms)
    for term in terms:
        fire(scope, laws_at(stage), InPlay(index, atoms or {}, focus=term))
