"""Replay tells a certificate that is wrong from one that it could not recheck."""

import json
from pathlib import Path

import pytest
import z3

from lemmata.checks import replay_entry
from lemmata.checks.kernel.proofs import certificate, smt
from lemmata.numerics import Budget, Evaluator
from lemmata.reports import read_results
from tests.support.paths import TESTS

STORED = [entry for path in (TESTS / "stored").glob("*.json") for entry in read_results(path)]
STORED.sort(key=lambda entry: len(str(entry)))
BY_Z3 = next(entry for entry in STORED if "z3" in entry.get("trusts", ()))
VIOLATED = next(entry for entry in STORED if entry["verdict"] == "violated")


def raising(error):
    def fail(*arguments):
        raise error

    return fail


@pytest.mark.parametrize(
    ("entry", "owner", "name", "value", "outcome"),
    [
        (BY_Z3, z3.Solver, "check", lambda self: z3.sat, "refused"),
        (BY_Z3, z3.Solver, "check", lambda self: z3.unknown, "could not recheck"),
        (BY_Z3, z3.Solver, "check", raising(z3.Z3Exception("out of memory")), "could not recheck"),
        (BY_Z3, certificate, "ALLOWANCE", 1, "could not recheck"),
        (BY_Z3, Budget, "spend", raising(MemoryError()), "could not recheck"),
        (BY_Z3, smt, "check", raising(AssertionError()), "could not recheck"),
        (VIOLATED, Evaluator, "value", raising(RuntimeError()), "could not recheck"),
    ],
    ids=range(7),
)
def test_only_a_wrong_certificate_is_refused(monkeypatch, entry, owner, name, value, outcome):
    assert replay_entry(entry).outcome == "accepted"
    monkeypatch.setattr(owner, name, value)
    replay = replay_entry(entry)
    assert (replay.outcome, replay.accepted) == (outcome, False)


def test_a_refusal_outranks_in_the_exit_status(cli, monkeypatch):
    monkeypatch.setattr("lemmata.checks.execution.workers.START_METHOD", "fork")
    monkeypatch.setattr(z3.Solver, "check", lambda self: z3.unknown)
    for entries, status in (([BY_Z3], 3), ([BY_Z3, VIOLATED | {"verdict": "proved"}], 1)):
        Path("results.json").write_text(json.dumps({"format": 1, "results": entries}))
        run = cli("replay", "results.json", "--jobs", 1)
        assert (run.status, "1 could not be rechecked" in run.out) == (status, True)
