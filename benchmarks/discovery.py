"""How many false claims each finder breaks, and that lemmata breaks no true one."""

import os
import statistics
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import lemmata as lm
from lemmata.theorems import Claim

from . import peers
from .tables import print_table

_FOLDER = Path(__file__).parent.parent / "tests" / "claims"
_JOBS = os.cpu_count() or 1
# As long as lemmata takes at normal effort when it finds nothing.
_PEER_SECONDS = 10
_SEEDS = range(5)


def _claims(name: str, *expected: str) -> list[Claim]:
    """Claims about function classes are left out."""
    return [c for c in lm.load(_FOLDER / f"{name}.toml") if not c.statement.abstract and c.expect in expected]


def found() -> None:
    sets = {f"literature, {verdict}": _claims("literature", verdict) for verdict in ("violated", "undefined")}
    others = [path.relative_to(_FOLDER).with_suffix("").as_posix() for path in sorted(_FOLDER.rglob("*.toml"))]
    sets |= {name: _claims(name, "violated", "undefined") for name in others if name != "literature"}
    sets = {name: claims for name, claims in sets.items() if claims}
    rows = []
    for name, claims in sets.items():
        results = lm.check_all(claims, jobs=_JOBS)
        with ProcessPoolExecutor(_JOBS) as pool:
            finders = (peers.with_hypothesis, peers.gaussian)
            broken = [sum(pool.map(partial(finder, seconds=_PEER_SECONDS), claims)) for finder in finders]
        hits = [result.seconds for result in results if result.as_expected]
        missed = ", ".join(result.id for result in results if not result.as_expected)
        rows.append((name, len(claims), len(hits), *broken, f"{statistics.median(hits):.1f}", missed))
    headers = ("Set", "False claims", "lemmata", "Hypothesis", "Gaussian", "Median seconds", "lemmata missed")
    print_table("False claims broken at normal effort", headers, rows)


def deep() -> None:
    results = lm.check_all(_claims("literature", "violated"), effort="deep", jobs=_JOBS)
    slowest = max(results, key=lambda result: result.seconds)
    row = (len(results), sum(result.as_expected for result in results), f"{slowest.id}, {slowest.seconds:.0f} s")
    print_table("The literature set at deep effort", ("False claims", "Broken", "Slowest"), [row])


def true_claims() -> None:
    claims = [claim for name in ("literature", "pitfalls") for claim in _claims(name, "holds", "vacuous")]
    rows = []
    for seed in _SEEDS:
        results = lm.check_all(claims, seed=seed, jobs=_JOBS)
        wrong = sum(result.verdict in ("violated", "undefined") for result in results)
        searched = [result for result in results if result.verdict == "supported"]
        seconds = [result.seconds for result in searched]
        fewest = min(result.evidence["admissible"] for result in searched)
        unknown = sum(result.verdict == "unknown" for result in results)
        rows.append(
            (seed, len(claims), wrong, unknown, fewest, f"{statistics.median(seconds):.1f}", f"{max(seconds):.1f}")
        )
    headers = ("Seed", "True claims", "Refuted", "Unknown", "Fewest admissible", "Median seconds", "Most seconds")
    print_table("True claims at normal effort", headers, rows)
