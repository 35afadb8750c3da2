"""What `frontend/` provides to `core/` serves people, and no verdict needs it."""

import json
import sys

import pytest

import lemmata as lm
from lemmata.checks.execution.replay import replay_entry
from lemmata.theorems import as_term, read_statement
from lemmata.theorems.core.extension import ExtensionPoint
from lemmata.theorems.core.instances import as_rational
from tests.support.paths import TESTS

POINTS = {
    point
    for name, module in list(sys.modules.items())
    if name.startswith("lemmata.theorems.core.")
    for point in vars(module).values()
    if isinstance(point, ExtensionPoint)
}


def is_frontend(function):
    return function.__module__.startswith("lemmata.theorems.frontend.")


@pytest.fixture
def core_alone(monkeypatch):
    for point in POINTS:
        if is_frontend(point.provider):
            monkeypatch.setattr(point, "provider", point.default)
    foreign = [
        (dispatcher, kind, convert)
        for dispatcher in (as_term, as_rational)
        for kind, convert in dispatcher.registry.items()
        if is_frontend(convert)
    ]
    for dispatcher, kind, _ in foreign:
        dispatcher.register(kind, dispatcher.registry[object])
    yield
    for dispatcher, kind, convert in foreign:
        dispatcher.register(kind, convert)


def test_importing_the_layer_provides_every_point_once():
    assert len(POINTS) > 10
    assert [point.default.__name__ for point in POINTS if point.provider is point.default] == []
    with pytest.raises(RuntimeError, match="provided twice"):
        next(iter(POINTS)).provide(print)


def test_each_kind_of_certificate_replays_with_core_alone(core_alone):
    entries = json.loads((TESTS / "stored" / "kinds.json").read_text(encoding="utf-8"))["results"]
    certified = [entry for entry in entries if entry["verdict"] in ("proved", "violated", "undefined", "vacuous")]
    assert len(certified) > 5
    assert [entry["id"] for entry in certified if not replay_entry(entry).accepted] == []


@pytest.mark.parametrize(
    "text", ["b > 0", "g(a) > 0", "2(a) > 0", "a & a", "~(a > 0)", "a.b", "a > True", "a +", "0x10"]
)
def test_core_alone_refuses_what_it_cannot_read(text, core_alone):
    with pytest.raises(lm.ClaimError):
        read_statement({"for": {"a": "real"}, "then": text})


def test_core_alone_gives_a_term_no_truth_value(core_alone):
    with pytest.raises(TypeError, match="does not support `bool`"):
        bool(lm.real("a") > 0)
