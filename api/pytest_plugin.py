"""Runs claims as tests: those of `*.claims.toml` files, and those in the top-level names of test modules.

pytest loads this in every project of the environment, so it imports nothing more until it meets a claim.
"""

from __future__ import annotations

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from lemmata.theorems import Claim

_COLLECTED = pytest.StashKey[list[Any]]()


def pytest_addoption(parser: pytest.Parser) -> None:
    add = parser.getgroup("lemmata", "checking claims").addoption
    add("--lemmata-effort", choices=("quick", "normal", "deep"), default="normal", help="Work to spend on each claim.")
    add("--lemmata-seed", type=int, default=0, metavar="N", help="The same seed and effort give the same results.")
    add("--lemmata-require", choices=("proved",), help="Fail where a claim that should hold is only supported.")
    add("--lemmata-timeout", type=float, metavar="SECONDS", help="A cap for each claim. Default: 120, 600 or 7200.")
    add("--lemmata-no-cache", action="store_true", help="Neither read nor write cached results.")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "lemmata: a claim that lemmata checks")


class ClaimTest(pytest.Item):
    """Passes when the verdict meets the claim's `expect`."""

    def __init__(self, *, claim: Claim, **others: Any) -> None:
        super().__init__(**others)
        self.claim = claim
        self.add_marker("lemmata")
        self.extra_keyword_matches.update(claim.labels.tags)

    def runtest(self) -> None:
        """Checks the claim with the --lemmata-* options, and records its verdict as a property of the test."""
        from lemmata.checks import TIMEOUTS, Options, run
        from lemmata.reports import account, complaint, printable

        option = self.config.option
        timeout = TIMEOUTS[option.lemmata_effort] if option.lemmata_timeout is None else option.lemmata_timeout
        options = Options(option.lemmata_seed, option.lemmata_effort, timeout)
        (result,) = run([self.claim], options, cache=not option.lemmata_no_cache)
        if result.error:
            raise result.error
        self.user_properties.append(("verdict", result.verdict))
        if why := complaint(result, proof_required=bool(option.lemmata_require)):
            pytest.fail(printable(f"{why}\n\n{account(result)}"), pytrace=False)

    def repr_failure(self, excinfo: pytest.ExceptionInfo[BaseException], style: Any = None) -> Any:
        from lemmata.reports import printable
        from lemmata.theorems import ClaimError

        return printable(str(excinfo.value)) if excinfo.errisinstance(ClaimError) else super().repr_failure(excinfo)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.name


class ClaimFile(pytest.File):
    def collect(self) -> Iterator[ClaimTest]:
        from lemmata.reports import printable
        from lemmata.theorems import ClaimError, load

        try:
            claims = load(self.path)
        except ClaimError as error:
            raise self.CollectError(printable(str(error))) from None
        return (ClaimTest.from_parent(self, name=claim.id, claim=claim) for claim in claims)


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> ClaimFile | None:
    return ClaimFile.from_parent(parent, path=file_path) if file_path.name.lower().endswith(".claims.toml") else None


def pytest_pycollect_makeitem(collector: pytest.Collector, name: str, obj: object) -> list[ClaimTest] | None:
    # If nothing has imported the class, nothing can be an instance of it.
    if "lemmata.theorems" not in sys.modules or name.startswith("_") or not isinstance(collector, pytest.Module):
        return None
    from .targets import claims_in

    collected, tests = collector.stash.setdefault(_COLLECTED, []), []
    for claim in claims_in(obj):
        if not any(claim is other for other in collected):
            collected.append(claim)
            tests.append(ClaimTest.from_parent(collector, name=claim.id, claim=claim))
    return tests or None
