"""No run loses an earlier result, or a file that someone has changed."""

import json
import re
import shlex
import sys
import threading
from dataclasses import replace
from pathlib import Path

import pytest

import lemmata as lm
from lemmata.checks import Options
from lemmata.reports import read_results, update_report
from lemmata.reports.checksums import State, state_of, without_checksum

QUICK = ("--effort", "quick", "--jobs", "1")
FOLDER = Path("lemmata-report")
a, k = lm.real("a"), lm.natural("k")
ONE, TWO = (lm.Claim(name, then=a < bound, expect="violated") for name, bound in (("one", 1), ("two", 2)))
GROWS = lm.Claim("grows", then=lm.sequence("s", start=1, next=lambda s, t: 2 * s[t])[k] <= 10, expect="violated")


@pytest.fixture(scope="module")
def one():
    return lm.check(ONE, effort="quick")


@pytest.fixture(scope="module")
def two():
    return lm.check(TWO, effort="quick")


def claim_file(name, *claims):
    Path(name).write_text(lm.dumps(claims), encoding="utf-8")
    return name


def held(folder=FOLDER):
    return [(e["id"], e["verdict"], bool(e["earlier"])) for e in read_results(folder / "results.json")]


def files(folder=FOLDER):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def annotate(path):
    path.write_bytes(edited := path.read_bytes() + b"# my note\n")
    return edited


def test_the_command_to_repeat_a_result_keeps_the_others_whole(cli):
    cli("check", claim_file("c.toml", GROWS, ONE), "--seed", 3, *QUICK)
    before = files()
    commands = re.findall("```sh\nlemmata (.*)", before["report.md"].decode())
    run = cli(*shlex.split(commands[1].replace("--seed 3", "--seed 4")))
    assert (run.status, "keeps 1 result of an earlier run" in run.out) == (0, True)
    assert held() == [("grows", "violated", True), ("one", "violated", False)]
    after = files()
    assert (after.keys(), after["witnesses/show-grows.py"]) == (before.keys(), before["witnesses/show-grows.py"])
    for text in (commands[0], "--only=one --seed 4", "From an earlier run", "is ringed", "Script in plain mpmath"):
        assert text in after["report.html"].decode()
    assert "2 accepted" in cli("replay", FOLDER).out


def test_the_status_and_junit_concern_this_run_alone(cli):
    assert cli("check", claim_file("bad.toml", lm.Claim("bad", then=a < 0)), *QUICK).status == 1
    assert cli("check", claim_file("c.toml", ONE), "--junit", "j.xml", *QUICK).status == 0
    assert 'tests="1"' in Path("j.xml").read_text()
    assert held() == [("bad", "violated", True), ("one", "violated", False)]


def test_an_id_is_replaced_by_an_edit_in_its_file_and_by_no_other_claim(cli):
    cli("check", claim_file("c.toml", ONE), *QUICK)
    cli("check", claim_file("d.toml", lm.Claim("one", then=a < 5, expect="violated")), *QUICK)
    assert len(held()) == len([*FOLDER.glob("witnesses/*")]) == 2
    cli("check", Path(claim_file("c.toml", lm.Claim("one", then=lm.pi > 3))).resolve(), *QUICK)
    assert held() == [("one", "proved", False), ("one", "violated", True)]
    assert [path.name for path in FOLDER.glob("witnesses/*")] == ["show-one-2.py"]
    assert cli("check", FOLDER / "results.json", "--only", "one", *QUICK).status == 0
    assert held() == [("one", "proved", False), ("one", "violated", False)]


def test_results_at_different_instances_are_different_results(tmp_path):
    for value in (0, 5, 0):
        lm.write_report(lm.check(ONE, at={a: value}), tmp_path)
    assert held(tmp_path) == [("one", "supported", False), ("one", "violated", True)]


def cut_short(claim):
    return lm.Result("unknown", "it timed out", claim=claim, options=Options(), interrupted=True)


def test_an_interrupted_result_replaces_no_finished_one(one, tmp_path):
    unknown = replace(cut_short(TWO), interrupted=False)
    lm.write_report([one, unknown], tmp_path)
    lm.write_report([cut_short(ONE), cut_short(TWO), cut_short(GROWS)], tmp_path)
    assert held(tmp_path) == [("one", "violated", True), ("two", "unknown", True), ("grows", "unknown", False)]


def test_a_certain_verdict_outlasts_a_weaker_one_unless_its_certificate_is_refused(one, two, tmp_path):
    lm.write_report([one, replace(two, witness={"a": "0"})], tmp_path)
    with pytest.warns(UserWarning, match="found `one` violated"):
        lm.write_report([lm.Result("supported", claim=claim, options=Options()) for claim in (ONE, TWO)], tmp_path)
    assert held(tmp_path) == [("one", "violated", True), ("two", "supported", False)]


def test_an_edited_script_is_never_replaced_or_deleted(cli):
    cli("check", claim_file("c.toml", ONE), *QUICK)
    edited = annotate(script := FOLDER / "witnesses/show-one.py")
    for claims, names in (([ONE], 2), ([ONE], 2), ([lm.Claim("one", then=lm.pi > 3)], 1)):
        cli("check", claim_file("c.toml", *claims), *QUICK)
        assert (script.read_bytes(), len([*script.parent.iterdir()])) == (edited, names)


@pytest.mark.parametrize("name", ["report.md", "report.html"])
def test_an_edited_page_stays_and_the_current_one_is_written_beside_it(one, two, tmp_path, name):
    lm.write_report(one, tmp_path)
    edited, other = annotate(tmp_path / name), name.replace(".", "-2.")
    for _ in range(2):
        with pytest.warns(UserWarning, match=other):
            lm.write_report(two, tmp_path)
    found = files(tmp_path)
    assert (found[name], b"two" in found[other], len(found)) == (edited, True, 6)


@pytest.mark.parametrize(
    ("old", "new", "ids"),
    [
        ('"reason": ', '"note": "mine", "reason": ', ["one", "two"]),
        ('"a < 1"', '"a <"', ["two", "one"]),
        ('"format": 1', '"format": 2', ["two"]),
        ('"results": [', '"results": [,', ["two"]),
    ],
)
def test_an_edited_results_file_is_kept(one, two, tmp_path, old, new, ids):
    lm.write_report(one, tmp_path)
    path = tmp_path / "results.json"
    path.write_text(edited := path.read_text().replace(old, new))
    with pytest.warns(UserWarning, match="results"):
        lm.write_report(two, tmp_path)
    assert (tmp_path / "results-kept.json").read_text() == edited
    assert [entry["id"] for entry in read_results(path)] == ids
    assert (tmp_path / "witnesses/show-one.py").exists()


def test_a_report_with_no_checksums_is_carried_over_once(one, tmp_path):
    """As version 0.2 wrote them."""
    lm.write_report([lm.check(GROWS, effort="quick"), one], tmp_path, Options(seed=7))
    for name, content in files(tmp_path).items():
        (tmp_path / name).write_bytes(without_checksum(content))
    stored = json.loads((tmp_path / "results.json").read_text())
    for entry in stored["results"]:
        for key in ("curves", "earlier", "options", "origin", "file_id"):
            del entry[key]
    (tmp_path / "results.json").write_text(json.dumps({k: v for k, v in stored.items() if k != "time"}, indent=1))
    script, page = annotate(tmp_path / "witnesses/show-grows.py"), annotate(tmp_path / "report.md")
    with pytest.warns(UserWarning, match="kept as"):
        lm.write_report(one, tmp_path)
    lm.write_report(one, tmp_path)
    found = files(tmp_path)
    assert (found["witnesses/show-grows.py"], found["report-kept.md"], len(found)) == (script, page, 8)
    assert b"is ringed" in found["report.html"]
    assert b"--only=grows --out repeated --seed 7" in found["report.html"]


def test_a_copy_of_a_file_counts_as_someone_elses(one, tmp_path):
    (script,) = lm.write_report(one, tmp_path)
    copy = script.copy(script.with_name("show-two.py"))
    assert (state_of(script), state_of(copy)) == (State.INTACT, State.EDITED)


def test_runs_that_write_at_once_lose_nothing(tmp_path):
    results = [cut_short(lm.Claim(f"c{number}", then=a < number)) for number in range(6)]
    threads = [threading.Thread(target=lm.write_report, args=(result, tmp_path)) for result in results]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert sorted(name for name, _, _ in held(tmp_path)) == [result.id for result in results]


def test_what_there_was_no_time_to_draw_is_drawn_by_the_next_run(one, tmp_path):
    grows = lm.check(GROWS, effort="quick")
    written = update_report([grows], tmp_path, None, out_of_time=lambda: True)
    assert (written.is_complete, written.scripts) == (False, [])
    lm.write_report(one, tmp_path)
    assert "is ringed" in written.page.read_text(encoding="utf-8")
    assert update_report([grows], tmp_path, None, lambda: True).scripts == [tmp_path / "witnesses/show-grows.py"]


@pytest.mark.parametrize(
    "name",
    [
        *(f"lemmata-report/{name}" for name in ("results.json", "report.html", "Report.md", "sharpen.json", ".")),
        *("lemmata-report/witnesses/show-one.py", "lemmata-report/witnesses", "link/report.md", "c.toml", "pytest.xml"),
    ],
)
def test_junit_takes_the_place_of_no_other_file(cli, name):
    Path("link").symlink_to(FOLDER)
    Path("pytest.xml").write_text('<?xml version="1.0" encoding="utf-8"?><testsuites><testsuite name="pytest"/>')
    claim_file("c.toml", ONE)
    before = files(Path())
    run = cli("check", "c.toml", "--junit", name, *QUICK)
    assert (run.status, "--junit" in run.err, files(Path())) == (2, True, before)


def test_junit_replaces_its_own_file_until_that_is_edited(cli):
    arguments = ("check", "-e", "1 > 0", "--junit", "j.xml")
    assert [cli(*arguments).status for _ in range(2)] == [0, 0]
    edited = annotate(Path("j.xml"))
    assert (cli(*arguments).status, files(Path())) == (2, {"j.xml": edited})


@pytest.mark.parametrize("command", [["ablate"], ["sharpen", "--constant", "C", "--tolerance", "0.5"]])
def test_a_study_keeps_those_of_other_claims(cli, command):
    for name in ("c", "d", "d"):
        Path("c.toml").write_text(f'[[claim]]\nid = "{name}"\nthen = "pi <= C"\nlet.C = "4"')
        assert cli(*command, "c.toml", *QUICK).status == 0
    path = FOLDER / f"{command[0]}.json"
    assert len(json.loads(path.read_text())["earlier"]) == 1
    assert {entry["id"][0] for entry in read_results(path)} == {"c", "d"}


MENDED = lm.Claim("one", then=lm.pi > 3)


def as_released(path):
    """As version 0.2 wrote it."""
    stored = json.loads(without_checksum(path.read_bytes()))
    for part in (stored, *stored["results"]):
        for key in ("curves", "earlier", "origin", "file_id", "question", "finished"):
            part.pop(key, None)
    path.write_text(json.dumps(stored, indent=1))


def test_an_edit_replaces_its_claim_after_a_recheck_of_the_results_and_a_move(cli, monkeypatch):
    Path("old").mkdir()
    monkeypatch.chdir("old")
    cli("check", claim_file("c.toml", ONE), *QUICK)
    cli("check", FOLDER / "results.json", *QUICK)
    monkeypatch.chdir("..")
    monkeypatch.chdir(Path("old").rename("new"))
    cli("check", claim_file("c.toml", MENDED), *QUICK)
    assert held() == [("one", "proved", False)]


def test_a_script_replaces_its_claim_only_once_it_has_been_changed(one, tmp_path, monkeypatch):
    (script := tmp_path / "run.py").write_text("# first")
    monkeypatch.setattr(sys.modules["__main__"], "__file__", str(script), raising=False)
    lm.write_report(one, tmp_path)
    lm.write_report(lm.check(lm.Claim("one", then=a < 5), effort="quick"), tmp_path)
    assert len(held(tmp_path)) == 2
    script.write_text("# second")
    lm.write_report(lm.check(MENDED, effort="quick"), tmp_path)
    assert held(tmp_path) == [("one", "proved", False)]


@pytest.mark.parametrize("statement", ["a < 9", "a <"])
def test_a_released_report_passes_on_no_mended_claim_and_no_wrong_verdict(one, two, tmp_path, statement):
    lm.write_report([one, two], tmp_path)
    as_released(path := tmp_path / "results.json")
    path.write_text(path.read_text().replace("a < 2", statement))
    with pytest.warns(UserWarning, match="refuses the earlier result for `two`|kept as"):
        lm.write_report(lm.check(MENDED, effort="quick"), tmp_path)
    assert (held(tmp_path), len(read_results(tmp_path / "results-kept.json"))) == ([("one", "proved", False)], 2)


@pytest.mark.parametrize("command", [["ablate"], ["sharpen", "--constant", "C", "--tolerance", "0.5"]])
@pytest.mark.filterwarnings("ignore:.*kept as")
def test_a_study_replaces_the_released_one_of_its_claim(cli, command):
    Path("c.toml").write_text('[[claim]]\nid = "c"\nthen = "pi <= C"\nlet.C = "4"')
    cli(*command, "c.toml", *QUICK)
    as_released(path := FOLDER / f"{command[0]}.json")
    cli(*command, "c.toml", *QUICK)
    assert json.loads(path.read_text())["earlier"] == []


@pytest.mark.parametrize("verdict", ["proved", "supported"])
def test_a_witness_corrects_a_verdict_however_it_was_found(one, tmp_path, verdict):
    for number, new in enumerate([replace(one, interrupted=True), lm.check(ONE, at={a: 5})]):
        folder = tmp_path / str(number)
        lm.write_report(lm.Result(verdict, claim=ONE, options=Options()), folder)
        lm.write_report(new, folder)
        assert held(folder) == [("one", "violated", False)]


def test_a_time_out_does_not_save_a_refused_certificate(one, tmp_path):
    lm.write_report(replace(one, witness={"a": "0"}), tmp_path)
    lm.write_report(cut_short(ONE), tmp_path)
    assert held(tmp_path) == [("one", "unknown", False)]


def test_the_page_beside_an_edited_one_goes_when_that_has_gone(one, tmp_path):
    lm.write_report(one, tmp_path)
    names = files(tmp_path).keys()
    annotate(page := tmp_path / "report.md")
    with pytest.warns(UserWarning, match="report-2.md"):
        lm.write_report(one, tmp_path)
    page.unlink()
    lm.write_report(one, tmp_path)
    assert files(tmp_path).keys() == names


def test_junit_takes_no_name_in_the_report_of_another_run(cli, one):
    lm.write_report(one, FOLDER)
    assert cli("check", "-e", "1 > 0", "--junit", FOLDER / "sharpen.json").status == 2
    assert cli("check", "-e", "1 > 0", "--junit", FOLDER / "junit.xml").status == 0
