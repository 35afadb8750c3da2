"""The catalogue: the statements of two publications on Adagrad in underdetermined least squares."""

from __future__ import annotations

from importlib import import_module

from ..frontend.claim import Claim

# In the order of a referee's report: the thesis's own results, then its background, then the paper.
_CHAPTER_5 = "preconditioning contraction decay convergence nonconvex sparsity step_ratio ratio_steps max_norm"
_CHAPTER_5 += " optimality sign_solutions"
PARTS = {
    "Rambidis, chapter 5": _CHAPTER_5.split(),
    "Rambidis, chapters 3 and 4": ["descent", "stochastic", "online", "adagrad_regret", "adam_regret"],
    "Shah, Kyrillidis and Sanghavi": ["closed_forms", "varying", "wilson", "variant"],
}


def catalog_parts() -> dict[str, list[Claim]]:
    """Built on first use, which spares every other command the time."""
    return {
        part: [claim for name in names for claim in import_module(f"{__name__}.{name}").CLAIMS]
        for part, names in PARTS.items()
    }


def catalog_claims() -> list[Claim]:
    return [claim for claims in catalog_parts().values() for claim in claims]
