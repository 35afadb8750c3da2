"""The methods that look for a counterexample, and the one that weighs the evidence if they find none.

The search over functions loads on first use, which a concrete claim never reaches.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from lemmata.numerics import Budget
from lemmata.theorems import ClaimError, Example

from ..kernel import Finding, Outcome
from ..records.crashes import contained
from ..records.decisions import Decision, contradiction
from ..records.stored_instances import Subject
from ..search.referee import QUICK, THOROUGH
from . import conclusions
from .given_instances import by_itself, one_instance, try_given
from .progress import Progress
from .support_line import support_line
from .verdicts import by_instance

if TYPE_CHECKING:
    from ..search.worst_case.explicit_families import Hunted, Turn


def _concluded(progress: Progress) -> Decision:
    """At the end of a concrete claim's search."""
    arena = progress.hunt.arena
    if progress.proof and arena.referee.violation:
        return contradiction()
    subject = Subject(progress.statement)
    return conclusions.concluded(subject, arena, progress.supplied, progress.drawn, progress.task.keep)


def _concluded_over(progress: Progress, hunted: Hunted) -> Decision:
    """At the end of one of an abstract claim's searches."""
    if progress.proof and hunted.arena.referee.violation:
        return contradiction()
    hunted.arena.effort = replace(progress.effort, work=progress.effort.work / 2)
    subject = Subject.realised(hunted.realisation)
    decision = conclusions.concluded(subject, hunted.arena, hunted.supplied, keep=progress.task.keep)
    evidence = progress.counted(decision.evidence)
    reason = support_line(evidence) if decision.verdict == "supported" else decision.reason
    return replace(decision, evidence=evidence, reason=reason)


def _by_tables(progress: Progress, example: Example, finding: Finding, **more: bool) -> Decision:
    evidence = progress.counted({"tried": 1, "admissible": 1, "confirmed": 1}) | more
    return by_instance(Subject.realised(example.realisation, example.tables), finding, evidence)


def _examine_tables(progress: Progress, example: Example) -> Finding:
    from ..search.worst_case.estimation import examined

    return examined(example, Budget(20 * progress.effort.work))


def given_instance(progress: Progress, share: float) -> Decision:
    """Examines the one instance that the user asks about."""
    values = progress.task.at
    assert values is not None
    if not progress.statement.abstract:
        return one_instance(Subject(progress.statement), progress.hunt.arena, values)
    from ..search import supplied

    example = supplied.read(progress.statement, values)
    if not example.tables:
        subject = Subject.realised(example.realisation)
        return one_instance(subject, progress.new_arena(subject.statement), example.instance)
    finding = _examine_tables(progress, example)
    if finding.refutes:
        return _by_tables(progress, example, finding)
    why = f": {finding.reason}" if finding.reason else ""
    return Decision("unknown", f"the tables do not break the claim{why}")


def evaluation(progress: Progress, share: float) -> Decision | None:
    """Evaluates a claim that has no variables."""
    decision = one_instance(Subject(progress.statement), progress.hunt.arena, {})
    if decision.verdict not in ("supported", "unknown"):
        return decision
    progress.provisional = decision
    return None


def examples(progress: Progress, share: float) -> Decision | None:
    """Tries a concrete claim's own examples, and then the draws of its own strategy."""
    task, arena = progress.task, progress.hunt.arena
    progress.supplied = try_given(arena, task.examples, THOROUGH, math.inf)
    progress.drawn = try_given(arena, task.drawn, QUICK, arena.effort.work / 2)[: arena.effort.confirmed // 2]
    return _concluded(progress) if arena.referee.violation else None


def _try_example(progress: Progress, example: Example, *, is_supplied: bool) -> tuple[Finding, Decision | None]:
    from ..search.worst_case.explicit_families import Hunted

    if example.tables:
        finding = _examine_tables(progress, example)
        return finding, _by_tables(progress, example, finding, supplied=is_supplied) if finding.refutes else None
    arena = progress.new_arena(example.realisation.statement)
    arena.tally.tried += 1
    usual, arena.referee.allowance = arena.referee.allowance, by_itself(arena)
    finding = arena.referee.consider(example.instance, suspected=True, rungs=THOROUGH)
    arena.referee.allowance = usual
    if finding.admissible:
        arena.count(example.instance)
    hunted = Hunted(example.realisation, arena, [finding] if is_supplied and finding.admissible else [])
    progress.hunted.append(hunted)
    return finding, _concluded_over(progress, hunted) if arena.referee.violation else None


def function_examples(progress: Progress, share: float) -> Decision | None:
    """As `examples`, for an abstract claim. Each has functions of its own, and so a search of its own."""
    from ..search import supplied

    decision = None
    for number, values in enumerate(progress.task.examples, 1):
        if decision is not None:
            progress.remarks.append(f"Example {number} was not used, since an earlier one breaks the claim.")
            continue
        try:
            example = supplied.read(progress.statement, values)
            finding, decision = _try_example(progress, example, is_supplied=True)
        except ClaimError as error:
            progress.remarks.append(f"Example {number} was not used, since {error.cause}.")
            continue
        progress.remarks += supplied.remarks(number, example, finding)
        if finding.outcome is Outcome.HOLDS:
            progress.notes.append(f"The claim holds at example {number}.")
    for values in progress.task.drawn[: progress.effort.exact]:
        if decision is None:
            _, decision = _try_example(progress, supplied.read(progress.statement, values), is_supplied=False)
    return decision


def search(progress: Progress, share: float) -> Decision | None:
    """Goes on with the portfolio of strategies."""
    progress.hunt.until(share * progress.effort.work)
    return _concluded(progress) if progress.hunt.arena.referee.violation else None


def _search_families(progress: Progress, turns: Sequence[Turn], share: float) -> Decision | None:
    from ..search.worst_case.explicit_families import concave_turns, hunts

    statement, effort = progress.statement, progress.effort
    seed = progress.task.options.seed + len(progress.hunted)
    for hunted in hunts(statement, (*concave_turns(statement), *turns), effort, share * effort.work, seed):
        progress.hunted.append(hunted)
        if hunted.arena.referee.violation:
            return _concluded_over(progress, hunted)
    return None


def plainest_families(progress: Progress, share: float) -> Decision | None:
    """Searches with each function taken from the first two families of its class."""
    from ..search.worst_case.explicit_families import Turn

    return _search_families(progress, (Turn(0), Turn(1)), share)


def families(progress: Progress, share: float) -> Decision | None:
    """Searches over every family of explicit functions, and over functions that are moved and tilted."""
    from ..search.worst_case.explicit_families import Turn

    turns = (*map(Turn, (2, 1, 0, 3, 4, 5)), Turn(2, freely=True), Turn(0, freely=True))
    return _search_families(progress, turns, share)


def families_if_no_program(progress: Progress, share: float) -> Decision | None:
    """Where a semidefinite program has covered the whole class, more families can wait for the provers."""
    return None if progress.estimation.solved else families(progress, share)


def worst_case(progress: Progress, share: float) -> Decision | None:
    """Goes on with performance estimation, whose witness is a table of points."""
    estimation = progress.estimation
    with contained("The search for a worst case"):
        while not estimation.violation and estimation.budget.spent < share * progress.effort.work:
            if next(progress.estimates, True):
                break
    return _by_tables(progress, *estimation.violation) if estimation.violation else None


def _most_telling(progress: Progress) -> Hunted:
    """The search with a doubt, or else the one that admitted most, which is then given the ranges of all."""
    doubtful = [hunted for hunted in progress.hunted if hunted.arena.referee.suspect]
    doubtful += [hunted for hunted in progress.hunted if hunted.arena.referee.undefined]
    if doubtful:
        return doubtful[0]
    best = max(progress.hunted, key=lambda hunted: hunted.arena.tally.admissible)
    for other in progress.hunted:
        for name, ends in [*other.arena.tally.ranges.items()]:
            if name in best.realisation.statement.universals:
                for end in ends:
                    best.arena.tally.cover({name: end})
    return best


def _weigh_functions(progress: Progress) -> Decision:
    from ..search.worst_case import coverage
    from ..search.worst_case.degeneracy import vanishing_side
    from ..search.worst_case.explicit_families import obstacle

    statement, estimation = progress.statement, progress.estimation
    if progress.hunted:
        decision = _concluded_over(progress, _most_telling(progress))
    else:
        decision = Decision("unknown", f"it cannot be searched over explicit functions: {obstacle(statement)}")
    if decision.verdict not in ("supported", "unknown"):
        return decision
    reach = coverage.narrowed(statement, progress.hunted)
    if estimation.suspect and decision.suspect is None:
        reason = f"a counterexample could be neither certified nor ruled out: {estimation.suspect}"
        advice = "Try --effort deep, or give a function that breaks it as an `example`."
        return Decision("unknown", reason, details=[advice, *reach], evidence=decision.evidence)
    if statement.functions or estimation.solved:
        reach += estimation.coverage.reach()
    decision = replace(decision, details=[*decision.details, *reach])
    is_uncovered = decision.verdict == "supported" and not estimation.solved
    if is_uncovered and (side := vanishing_side(statement, progress.hunted)) is not None:
        reason = f"the only instances found to meet the hypotheses are trivial: `{side}` is 0"
        advice = "The hypotheses may allow no other. If they do, give one as an `example`."
        return Decision("unknown", reason, details=[advice, *decision.details], evidence=decision.evidence)
    return decision


def weigh_evidence(progress: Progress, share: float) -> None:
    """Rechecks the closest calls, and says how far the searches reached."""
    if progress.provisional is None:
        progress.provisional = _weigh_functions(progress) if progress.statement.abstract else _concluded(progress)
