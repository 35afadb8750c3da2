"""What the tests share: a cache of their own, and the command line run in this process."""

import sys
import warnings
from dataclasses import dataclass

import pytest

from lemmata.cli import main
from tests.support.methods import PROVERS, switch_off


@pytest.fixture(autouse=True, scope="session")
def _no_real_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LEMMATA_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture
def cache_folder(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("cache")
    monkeypatch.setenv("LEMMATA_CACHE", str(folder))
    return folder


@pytest.fixture
def search_alone(monkeypatch):
    """A proof ends a search early, so a test of the search's evidence needs the provers off."""
    switch_off(monkeypatch, *PROVERS)


@pytest.fixture
def in_process(monkeypatch):
    """For a test of thousands of tiny checks, each of which takes less time than a fork."""
    monkeypatch.setattr("lemmata.checks.execution.pools._hears_ctrl_c", lambda: False)


@dataclass(frozen=True)
class Run:
    status: int
    out: str
    err: str


@pytest.fixture
def cli(tmp_path, cache_folder, monkeypatch, capsys):
    """Runs `lemmata` in an empty folder. An exception that would be a traceback fails the test."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("FORCE_COLOR", raising=False)
    # main() replaces this; naming it here has it put back.
    monkeypatch.setattr(warnings, "formatwarning", warnings.formatwarning)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["lemmata", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return Run(stop.value.code, *capsys.readouterr())

    return run
