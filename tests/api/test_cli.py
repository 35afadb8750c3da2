"""check, list, show and replay, as a user runs them."""

import json
import re
import shlex
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

import lemmata as lm

QUICK = ("--effort", "quick", "--jobs", "1")
NORMS = ("-e", "norm(x, 1) <= 2*norm(x)", "--for", "x: vector(d)")
FALSE = '[[claim]]\nid = "false"\nthen = "sum(x) < 3"\nexpect = "violated"\nfor.x = "vector(d)"\n'
TRUE = '[[claim]]\nid = "true"\nthen = "sqrt(2) < 1.5"\n'
LIKELY = '[[claim]]\nid = "likely"\nthen = "det(P) <= prod(diag(P))"\nfor.P = "psd(n)"\n'


def write(name, *claims):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text("\n".join(claims), encoding="utf-8")
    return name


def stored(folder="lemmata-report"):
    return json.loads(Path(folder, "results.json").read_text())


def test_the_installed_program_finds_the_least_size(tmp_path):
    run = subprocess.run(
        [sys.executable, "-m", "lemmata", "check", *NORMS], cwd=tmp_path, capture_output=True, encoding="utf-8"
    )
    assert (run.returncode, run.stderr) == (1, "")
    assert "expression: violated" in run.stdout
    assert "d = 5, x = [1, 1, 1, 1, 1]" in run.stdout


def test_an_expression_writes_nothing_unless_asked(cli, cache_folder):
    assert cli("check", *NORMS, *QUICK).status == 1
    assert [*Path().iterdir(), *cache_folder.iterdir()] == []
    cli("check", *NORMS, *QUICK, "--out", "a/b")
    assert stored("a/b")["results"][0]["sizes"] == {"d": "5"}


def test_an_expression_takes_lists_of_variables_and_hypotheses(cli):
    declarations = ("--for", "a, b: real, A: matrix(n, 2)", "--for", "k: natural")
    cli("check", "-e", "-a > b", *declarations, "--given", "a > 0", "--given", "b > 0", "--out", "r", *QUICK)
    claim = stored("r")["results"][0]["claim"]
    assert claim["for"] == {"a": "real", "b": "real", "A": "matrix(n, 2)", "k": "natural"}
    assert (claim["given"], claim["then"]) == (["a > 0", "b > 0"], "-a > b")


def test_expected_verdicts_exit_0_and_write_the_report(cli):
    run = cli("check", write("c.toml", FALSE, TRUE), *QUICK)
    assert run.status == 0
    assert "1 violated, 1 proved. All as expected." in run.out
    assert "[2/2]" in run.err
    assert {path.name for path in Path("lemmata-report").iterdir()} == {
        "report.html",
        "report.md",
        "results.json",
        "witnesses",
    }


@pytest.mark.parametrize("others", [[], [FALSE]])
def test_an_unexpected_verdict_exits_1_and_says_what_was_expected(cli, others):
    run = cli("check", write("c.toml", TRUE + 'expect = "violated"', *others), *QUICK)
    assert run.status == 1
    assert "true: proved (expected: violated)" in run.out


def test_require_proved_fails_on_mere_support(cli):
    assert cli("check", write("c.toml", TRUE, FALSE), "--require", "proved", *QUICK).status == 0
    assert cli("check", write("d.toml", LIKELY), *QUICK).status == 0
    run = cli("check", "d.toml", "--require", "proved", *QUICK)
    assert run.status == 1
    assert "only supported: likely" in run.out


def test_results_repeat_whatever_the_number_of_jobs(cli):
    runs = []
    for jobs in (1, 2):
        cli("check", write("c.toml", LIKELY, FALSE), "--effort", "quick", "--seed", 7, "--jobs", jobs, "--no-cache")
        runs.append([entry | {"seconds": 0} for entry in stored()["results"]])
    assert runs[0] == runs[1]
    assert stored()["options"] == {"seed": 7, "effort": "quick", "timeout": 120, "memory": 4, "searches": None}


def test_the_cache_is_used_unless_it_is_turned_off(cli, cache_folder):
    def cached(*options):
        cli("check", write("c.toml", FALSE), *QUICK, *options)
        return stored()["results"][0]["cached"]

    assert not cached("--no-cache")
    assert list(cache_folder.iterdir()) == []
    assert [cached(), cached(), cached("--no-cache"), cached("--seed", "1")] == [False, True, False, False]


def test_junit_fails_the_claims_that_fail_the_run(cli):
    write("c.toml", FALSE, TRUE + 'expect = "violated"', LIKELY)
    for more, failing in (([], ["true"]), (["--require", "proved"], ["true", "likely"])):
        assert cli("check", "c.toml", "--junit", "ci/junit.xml", *more, *QUICK).status == 1
        suite = ElementTree.parse("ci/junit.xml").find("testsuite")
        assert (suite.get("tests"), suite.get("failures")) == ("3", str(len(failing)))
        assert [case.get("name") for case in suite.findall("testcase[failure]")] == failing
    assert "Witness: d = 1" in suite.findtext("testcase/system-out")
    before = Path("c.toml").read_text()
    assert (cli("check", "c.toml", "--junit", "c.toml").status, Path("c.toml").read_text()) == (2, before)


@pytest.mark.parametrize(
    "source", [["my claims.toml"], ["ratio-lower-printed"], ["-e", "-a > 0", "--for", "a: real"], None]
)
def test_the_command_in_a_report_repeats_its_result(cli, source):
    """The last source is Python, whose claim is read back from the report."""
    write("my claims.toml", FALSE.replace('"false"', '"-it\'s [false]"'), TRUE)
    if source:
        cli("check", *source, "--out", ".", "--seed", 3, "--searches", 2, *QUICK)
    else:
        lm.write_report(lm.check_all(lm.loads(FALSE + TRUE), seed=3, effort="quick"), ".")
    first = stored(".")["results"][0]
    program, *arguments = shlex.split(re.search("```sh\n(.*)", Path("report.md").read_text())[1])
    cli(*arguments, "--out", "again", "--no-cache")
    assert program == "lemmata"
    varying = {"seconds": 0, "file_id": None}  # a file is known by its path from the report's folder
    assert [entry | varying for entry in stored("again")["results"]] == [first | varying]


def ids(run):
    return [line.split()[0] for line in run.out.splitlines()[2:]]


def test_targets_are_ids_globs_files_and_folders(cli):
    write("claims/a.toml", TRUE)
    write("claims/deeper/b.TOML", FALSE)
    write("claims/.hidden/c.toml", LIKELY)
    write("claims/pyproject.toml", "[project]")
    assert ids(cli("list")) == list(lm.catalog())
    assert ids(cli("list", "precond-limit*")) == ["precond-limit-printed", "precond-limit"]
    assert ids(cli("list", "claims", "claims/a.toml", "ratio-bounds")) == ["true", "false", "ratio-bounds"]


def test_two_different_claims_may_not_share_an_id(cli):
    run = cli("list", write("a.toml", TRUE), write("b.toml", TRUE.replace("1.5", "2")))
    assert run.status == 2
    assert "two different claims" in run.err


def test_a_python_target_may_import_its_neighbours(cli):
    write("paper/paper_setting.py", "import lemmata as lm\na = lm.real('a')")
    source = """
import sys
import lemmata as lm
from paper_setting import a
sys.path.insert(0, "elsewhere")
one = lm.Claim("one", then=a > 0, expect="violated")
more = [one, lm.Claim("two", then=1 / a < 1 / a + 1, expect="undefined")]
if __name__ == "__main__":
    raise RuntimeError
"""
    before = list(sys.path)
    assert cli("check", write("paper/c.py", source), *QUICK).status == 0
    assert [entry["id"] for entry in stored()["results"]] == ["one", "two"]
    assert sys.path == before


def test_show_prints_the_statement_and_a_file_to_copy(cli):
    claim = lm.catalog()["ratio-lower-printed"]
    shown = cli("show", claim.id).out
    for part in (claim.labels.source, claim.labels.note, str(claim.statement.then), "Corrected form: ratio-bounds"):
        assert part in shown
    assert lm.loads(cli("show", claim.id, "--toml").out) == [claim]
    assert r"\le r" in cli("show", claim.id, "--latex").out


@pytest.fixture(scope="module")
def genuine(tmp_path_factory):
    """The text of a results.json with each kind of certificate."""
    more = """
[[claim]]
id = "farkas"
then = "y >= 0 and y <= a"
for.a = "real"
exists.y = "real"
[[claim]]
id = "program"
then = "min_norm([[1, 1]], [a], inf)[0] <= 0"
for.a = "real"
[[claim]]
id = "unknown"
then = "sum(j for j in range(10**12)) > 0"
"""
    folder = tmp_path_factory.mktemp("report")
    lm.write_report(lm.check_all(lm.loads(FALSE + TRUE + LIKELY + more), effort="quick"), folder)
    return (folder / "results.json").read_text()


def test_replay_accepts_what_check_wrote(cli, genuine):
    write("r/results.json", genuine)
    run = cli("replay", "r/results.json")
    assert run.status == 0
    assert "5 accepted, 0 refused" in run.out
    assert cli("replay", "r") == run


def test_replay_needs_none_of_the_fields_that_were_added_to_the_format(cli, genuine):
    document = json.loads(genuine)
    first = ("id", "verdict", "claim", "witness", "instance", "sizes", "evidence", "certificate")
    document["results"] = [{key: entry[key] for key in first} for entry in document["results"]]
    assert "5 accepted, 0 refused" in cli("replay", write("results.json", json.dumps(document))).out


@pytest.mark.parametrize(
    ("name", "path", "value"),
    [
        ("false", ["witness", "x"], "[0]"),
        ("false", ["witness", "x"], "[1, 2, 3]"),
        ("false", ["witness"], None),
        ("false", ["sizes", "d"], "7"),
        ("false", ["verdict"], "proved"),
        ("false", ["verdict"], "undefined"),
        ("false", ["verdict"], "supported"),
        ("false", ["verdict"], "true"),
        ("false", ["verdict"], []),
        ("false", ["claim", "then"], "sum(x) < 10**9"),
        ("false", ["claim", "given"], ["x < -10**9"]),
        ("false", ["claim"], None),
        ("false", ["certificate"], {}),
        ("false", ["certificate", "bits"], 3),
        ("true", ["verdict"], "vacuous"),
        ("true", ["claim", "then"], "sqrt(2) < 1.4"),
        ("likely", ["verdict"], "proved"),
        ("likely", ["verdict"], "violated"),
        ("farkas", ["witness", "a"], "1"),
        ("farkas", ["certificate", "farkas", "blocks"], []),
        ("farkas", ["certificate", "farkas", "blocks"], ["[[1, 2]]", "3"]),
        ("program", ["certificate", "programs"], {}),
        ("unknown", ["verdict"], "proved"),
    ],
    ids=str,
)
def test_replay_refuses_an_edited_result(cli, genuine, name, path, value):
    document = json.loads(genuine)
    part = next(entry for entry in document["results"] if entry["id"] == name)
    for key in path[:-1]:
        part = part[key]
    part[path[-1]] = value
    run = cli("replay", write("results.json", json.dumps(document)))
    assert run.status == 1
    assert [line.split()[0] for line in run.out.splitlines() if " refused " in line] == [name]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("{", "not valid JSON"),
        ("[]", "no results"),
        ('{"format": 1, "results": []}', "no results"),
        ('{"format": 2, "results": [{}]}', "format 1"),
    ],
)
def test_replay_of_another_kind_of_file_exits_2(cli, text, message):
    run = cli("replay", write("results.json", text))
    assert run.status == 2
    assert message in run.err


def test_a_report_is_not_replaced_by_a_part_of_itself(cli, genuine):
    stored, first = write("r/results.json", genuine), json.loads(genuine)["results"][0]["id"]
    run = cli("check", stored, "--only", first, "--out", "r")
    kept = json.loads(Path(stored).read_text())["results"]
    assert (run.status, [entry["id"] for entry in kept]) == (0, [e["id"] for e in json.loads(genuine)["results"]])
