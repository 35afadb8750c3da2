"""Takes methods out of the scheduler's table."""

from lemmata.checks.engine import decide, proving

PROVERS = (proving.vacuity, proving.proof, proving.small_cases)


def switch_off(monkeypatch, *methods):
    monkeypatch.setattr(decide, "METHODS", tuple(method for method in decide.METHODS if method.run not in methods))
