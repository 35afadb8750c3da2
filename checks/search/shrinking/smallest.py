"""From the first witness to the smallest that can be found: search again at smaller sizes, shrink, round."""

from __future__ import annotations

from ...kernel import Finding, Outcome
from ..population import Site
from ..portfolio import share_out
from ..state import Arena
from ..strategies import margin_descent, rounds
from .coarsening import rounder
from .shrink import Shrinker, is_cluttered, order


def _sites_below(arena: Arena, finding: Finding) -> list[Site]:
    """The two largest sites that are smaller than a witness, and one well below them."""
    sizes, witness = arena.space.sizes, finding.instance
    fixed = {name: value for name in arena.space.fixed if isinstance(value := witness[name], int)}
    nearby = [arena.site(fixed | {name: fixed[name] * 4 // 5}) for name in sizes if fixed[name] > 8]

    def size(site: Site) -> int:
        return sum(site.fixed[name] for name in sizes)

    smaller = [site for site in (*arena.sites, *nearby) if site and size(site) < sum(fixed[name] for name in sizes)]
    smaller.sort(key=size)
    return list(dict.fromkeys(smaller[len(smaller) // 3 :][:1] + smaller[-2:]))


def smallest(arena: Arena, finding: Finding) -> Finding:
    """Dropping entries seldom leaves a failure, so the search goes on at smaller sizes for as long again."""
    referee, deadline = arena.referee, arena.work + min(arena.work, arena.effort.work / 4)
    shrinker = Shrinker(arena, finding)
    while finding.outcome is Outcome.VIOLATED and arena.work < deadline:
        arena.sites, referee.violation = _sites_below(arena, shrinker.shrink_sizes()), None
        strategies = (rounds.sampling, rounds.equations, rounds.cycles, margin_descent.descent)
        share_out(arena, strategies, lambda: bool(referee.violation) or arena.work > deadline)
        if referee.violation is None:
            break
        shrinker = Shrinker(arena, referee.violation)
    best = shrinker.shrink()
    if arena.culprit is None or not is_cluttered(arena.space, best.instance):
        return best
    instance = rounder(arena, arena.culprit, arena.effort.work / 20).instance()
    if instance is not None and (other := referee.examine(instance)).outcome is Outcome.VIOLATED:
        return min(best, Shrinker(arena, other).shrink(), key=lambda found: order(arena.space, found.instance))
    return best
