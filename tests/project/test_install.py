"""An installed copy does the main job outside the checkout, beside a user's own modules of the same names."""

import os
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

from tests.support.paths import ROOT

LAYERS = ("theorems", "numerics", "checks", "reports")
PIP = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check", "--no-cache-dir"]
OFFLINE = ["--no-deps", "--no-build-isolation", "--no-index"]
NEEDS_GIT = pytest.mark.skipif(not shutil.which("git"), reason="it needs git on the PATH")

# It has no main guard, so a worker that imported it would print twice, or never end.
UNGUARDED = """
import multiprocessing, os
import checks, theorems
import lemmata as lm

multiprocessing.set_start_method("spawn")
del os.fork
a = lm.real("a")
claims = [lm.Claim("false", then=a < checks.BOUND), lm.Claim("true", then=lm.pi > theorems.BOUND)]
print(lm.check(claims[0], timeout=60).verdict, *(result.verdict for result in lm.check_all(claims, jobs=2)))
print(lm.__file__)
"""


def done(command, folder):
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("GIT_", "PYTHONPATH"))}
    run = subprocess.run([*map(str, command)], cwd=folder, env=environment, capture_output=True, encoding="utf-8")
    assert run.returncode == 0, run.stdout + run.stderr
    return run.stdout


def source_in(folder):
    """The source as it stands, with no stale build beside it."""
    for name in ("api", *LAYERS):
        shutil.copytree(ROOT / name, folder / name)
    for name in ("pyproject.toml", "README.md", ".gitignore"):
        shutil.copy(ROOT / name, folder)
    return folder


def commit(folder):
    author = ["-c", "user.name=tests", "-c", "user.email=tests@example.org", "-c", "commit.gpgsign=false"]
    for command in (["init"], ["add", "."], [*author, "commit", "-m", "Source"]):
        done(["git", *command], folder)


@pytest.mark.parametrize("source", ["wheel", pytest.param("git", marks=NEEDS_GIT)])
def test_an_installed_copy_does_the_main_job(tmp_path, cache_folder, source):
    checkout, home, work = source_in(tmp_path / "source"), tmp_path / "venv", tmp_path / "work"
    venv.create(home, symlinks=True)
    # The dependencies are those of the tests. Plain paths do not bring along the hook of an editable install.
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": str(home)}))
    (packages / "dependencies.pth").write_text("\n".join(path for path in sys.path if path.endswith("-packages")))
    target = f"git+{checkout.as_uri()}"
    if source == "wheel":
        done([*PIP, "wheel", *OFFLINE, "."], checkout)
        (target,) = checkout.glob("*.whl")
    else:
        commit(checkout)
    done([home / "bin" / "python", *PIP[1:], "install", *OFFLINE, "--ignore-installed", "--no-compile", target], home)
    shutil.rmtree(checkout)

    (work / "theorems").mkdir(parents=True)
    for name in ("checks.py", "theorems/__init__.py"):
        (work / name).write_text("BOUND = 3")
    (work / "script.py").write_text(UNGUARDED)
    lemmata, python = home / "bin" / "lemmata", home / "bin" / "python"
    if source == "wheel":
        done([lemmata, "new", "mine"], work)
        assert "All as expected" in done([lemmata, "check", "mine", "ratio-lower-printed", "--effort", "quick"], work)
        assert "2 accepted" in done([python, "-m", "lemmata", "replay", "lemmata-report"], work)
        files = (path.relative_to(ROOT) for name in LAYERS for path in (ROOT / name).rglob("*.*"))
        needed = (path for path in files if path.suffix != ".pyc" and path != Path("reports/catalog.md"))
        assert [path for path in needed if not (packages / "lemmata" / path).exists()] == []
    else:
        assert "violated" in done([lemmata, "check", "ratio-lower-printed"], work)
        verdicts, place = done([python, "script.py"], work).splitlines()
        assert (verdicts, Path(place).is_relative_to(packages)) == ("violated violated proved", True)


def test_check_works_where_the_main_module_has_no_file(tmp_path):
    """As in a notebook, whose cells also run under an event loop and whose output is no real file."""
    cell = """
import asyncio, contextlib, io, multiprocessing
import lemmata as lm

async def cell():
    for method in ("fork", "spawn"):
        multiprocessing.set_start_method(method, force=True)
        with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
            result = lm.check(lm.Claim("c", then=lm.real("a") < 3), timeout=60)
        print(result.verdict)

asyncio.run(cell())
"""
    assert done([sys.executable, "-c", cell], tmp_path).split() == ["violated", "violated"]
