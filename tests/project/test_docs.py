"""The snippets of the README and the manual run, and the manual names everything that there is."""

import json
import re
import shlex
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
import typer

import lemmata as lm
from lemmata.checks.kernel.proofs.laws import law_names
from lemmata.checks.kernel.proofs.rules import RULES
from lemmata.cli import app
from lemmata.theorems import vocabulary
from lemmata.theorems.core import input_limits
from tests.support.paths import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def text_of(name):
    return (ROOT / "docs" / name).read_text(encoding="utf-8")


def snippets(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)


def pages_with(language):
    return [pytest.param(page, id=page.name) for page in PAGES if snippets(page, language)]


@pytest.mark.parametrize("page", pages_with("toml"))
def test_toml_snippets_load(page):
    for snippet in snippets(page, "toml"):
        assert lm.loads(snippet, page.name) if "[claim" in snippet else tomllib.loads(snippet)


@pytest.mark.parametrize("page", pages_with("python"))
def test_python_snippets_run(page, tmp_path, monkeypatch):
    """A page's snippets share their names, as they would for a reader who runs them in turn."""
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "__main__"}
    for snippet in snippets(page, "python"):
        exec(compile(snippet, page.name, "exec"), names)
    results = [value for value in names.values() if isinstance(value, lm.Result)]
    assert "unknown" not in [result.verdict for result in results]


@pytest.mark.parametrize("page", pages_with("console"))
def test_console_sessions_print_what_they_show(page, cli):
    """A session may leave lines out. A TOML snippet that starts with a file's name is that file."""
    shutil.copytree(ROOT / "examples", "examples")
    for snippet in snippets(page, "toml"):
        if named := re.match(r"# (\S+\.toml)\n", snippet):
            Path(named[1]).write_text(snippet, encoding="utf-8")
    for line, shown in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", "".join(snippets(page, "console")), re.MULTILINE):
        program, *arguments = shlex.split(line, comments=True)
        if program == "pip":
            # The tests run in the installation that this makes.
            assert arguments == ["install", "."]
            continue
        if arguments[:1] == ["reproduce"]:
            # A full run takes minutes, so only its options are read here. It has tests of its own.
            assert typer.main.get_command(app).commands["reproduce"].make_context("reproduce", arguments[1:]).params
            continue
        if program == "lemmata":
            run = cli(*arguments)
            status, printed = run.status, run.out
        else:
            command = [sys.executable, *["-m", program] * (program != "python"), *arguments]
            done = subprocess.run(command, capture_output=True, encoding="utf-8", check=True)
            status, printed = done.returncode, done.stdout
        assert status in (0, "violated" in shown), line
        rest = iter(printed.splitlines())
        assert [text for text in shown.splitlines() if text and not any(x.startswith(text) for x in rest)] == [], line


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    prose = re.sub(r"(?s)```.*?```|`[^`\n]*\]\([^`\n]*`", "", page.read_text(encoding="utf-8"))
    for path, anchor in re.findall(r"\]\((?!http)([\w./-]*)#?([\w-]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE) if anchor else [""]
        assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def test_the_two_spellings_of_the_first_example_agree():
    page, names = ROOT / "docs" / "language.md", {}
    exec(snippets(page, "python")[0], names)
    assert lm.loads(snippets(page, "toml")[0])[0].statement == names["claim"].statement


def code_words(name):
    prose = re.sub(r"(?s)```.*?```", "", text_of(name))
    return set(re.findall(r"[\w-]+", " ".join(re.findall(r"`([^`]+)`", prose))))


def test_the_language_page_has_every_word_and_limit():
    assert set(vocabulary.__all__) - {"sizes"} <= code_words("language.md")
    values = [value for name, value in vars(input_limits).items() if name.startswith("MAX_")]
    assert [value for value in values if f"| {value:,}" not in text_of("language.md")] == []


def test_the_usage_page_has_every_command_option_and_field(tmp_path):
    commands = typer.main.get_command(app).commands
    options = {name for command in commands.values() for p in command.params for name in p.opts if name[0] == "-"}
    lm.write_report(lm.check(lm.Claim("c", then=lm.pi > 3)), tmp_path)
    (entry,) = json.loads((tmp_path / "results.json").read_text())["results"]
    assert {*commands, *options, *entry} <= code_words("usage.md")


def test_the_kernels_page_lists_every_rule_of_proof_and_its_size():
    page, folder = (ROOT / "docs/verdicts.md").read_text(encoding="utf-8"), ROOT / "checks/kernel/proofs"
    assert [rule for rule in RULES if f"`{rule}`" not in page] == []
    lines, count = re.search(r"([\d,]+), and (\d+) laws", page).groups()
    assert int(count) == len(law_names())
    measured = sum(len(path.read_text(encoding="utf-8").splitlines()) for path in folder.glob("*.py"))
    assert int(lines.replace(",", "")) == pytest.approx(measured, rel=0.05)


def source_paths():
    """Every file and folder of the source and the tests, with a leading slash, and a trailing one for a folder."""
    tops = ("theorems", "numerics", "checks", "reports", "api", "tests", "benchmarks", "examples", "typings")
    paths = [path.relative_to(ROOT) for top in tops for path in (ROOT / top).rglob("*") if path.is_file()]
    # Compiled files outlive a folder that has been moved.
    files = [path for path in paths if "__pycache__" not in path.parts]
    folders = {folder for path in files for folder in path.parents}
    return {f"/{path.as_posix()}" for path in files} | {f"/{folder.as_posix()}/" for folder in folders}


@pytest.mark.parametrize("page", ["architecture.md", "verdicts.md", "proofs.md", "functions.md"])
def test_the_manual_names_files_that_exist(page):
    """A name may leave out leading folders, as in a table about one folder."""
    prose = re.sub(r"(?s)```.*?```", "", text_of(page))
    names = [code for code in re.findall(r"`([^`]+)`", prose) if re.fullmatch(r"[\w./-]+(\.py|\.toml|/)", code)]
    assert names
    paths = source_paths()
    assert [name for name in names if not any(path.endswith(f"/{name}") for path in paths)] == []
