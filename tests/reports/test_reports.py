"""The files of a report, JUnit, LaTeX, and the terminal."""

import ast
import json
import re
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np
import pytest
from markdown_it import MarkdownIt

import lemmata as lm
from lemmata.checks import Options, briefly, illustrate
from lemmata.reports import terminal, to_junit
from lemmata.reports.mathml import mathml
from lemmata.theorems import VERDICTS, from_table, parse_value, statement_latex, to_latex

d = lm.sizes("d")
a, x, y, A = lm.real("a"), lm.vector("x", d), lm.vector("y", d), lm.matrix("A", d, d)
FILES = ("results.json", "report.md", "report.html")


@pytest.fixture(scope="module")
def results():
    claims = [
        lm.Claim("norms", then=lm.norm(x, 1) <= 2 * lm.norm(x), expect="violated", corrected="square"),
        lm.Claim("square", then=a * a + 1 > a),
        lm.Claim("diagonal", then=lm.det(P := lm.psd("P", "n")) <= lm.prod(lm.diag(P))),
        lm.Claim("root", then=lm.sqrt(a) >= 0),
        lm.Claim("closed", then=lm.pi > 3),
        lm.Claim("empty", given=lm.pi > 4, then=lm.pi > 5),
        lm.Claim("far", then=lm.sum(lambda j: j, 0, 10**12) > 0),
    ]
    return lm.check_all(claims, effort="quick")


def written(results, folder, options=None):
    lm.write_report(results, folder, options)
    return [(folder / name).read_text(encoding="utf-8") for name in FILES]


class Page(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.tags, self.attributes, self.text = set(), [], ""
        self.feed(source)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes += attributes

    def handle_data(self, data):
        self.text += data


def rendered(markdown):
    return Page(MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(markdown))


def test_results_json_has_the_promised_fields(results, tmp_path):
    document = json.loads(written(results, tmp_path)[0])
    assert document["format"] == 1
    for entry, result in zip(document["results"], results, strict=True):
        assert entry.keys() >= {"id", "verdict", "seconds", "claim", "witness", "evidence", "certificate"}
        assert entry["evidence"].keys() >= {"tried", "admissible", "confirmed"}
        assert from_table(entry["claim"]) == result.claim
    first = document["results"][0]
    assert first["claim"].keys() >= {"for", "given", "then"}
    assert (first["witness"], first["sizes"]) == ({"x": "[1, 1, 1, 1, 1]"}, {"d": "5"})


def test_both_pages_show_every_verdict_and_their_links_lead_somewhere(results, tmp_path):
    assert {result.verdict for result in results} == set(VERDICTS)
    _, markdown, html = written(results, tmp_path, Options(seed=3, effort="quick"))
    scripts = {f"witnesses/{path.name}" for path in (tmp_path / "witnesses").iterdir()}
    for page in (rendered(markdown), Page(html)):
        for part in (*map(str.capitalize, VERDICTS), "x = [1, 1, 1, 1, 1]", "norm(x, 1) = 5", "Seed 3, quick effort"):
            assert part in page.text
        anchors = {f"#{value}" for name, value in page.attributes if name == "id"}
        assert {value for name, value in page.attributes if name in ("href", "src")} <= anchors | scripts


def test_a_report_states_no_options_that_it_was_not_given(results, tmp_path):
    stored, markdown, html = written(results[0], tmp_path)
    assert json.loads(stored)["options"] is None
    assert "Seed" not in markdown + html


MARKUP = "<script>x</script> <i>&amp; [link](page) ![i](p) **b** `c` a|b ~~s~~ [bold red]r[/] {{ 7*7 }} $m$ \\"


def marked_up(text):
    labels = dict.fromkeys(("title", "source", "note", "tags", "corrected"), text)
    hinted = lm.Claim("u", then=a > 0, proof={"steps": f"```\n{text}"}, **labels)
    claim = lm.Claim(text if text.isprintable() else "c", then=a > 0, **labels)
    return [
        lm.check(claim, at={a: 0}),
        lm.check(hinted, at={a: 1}),
        lm.Result("unknown", "it crashed: ```<i>`", claim=hinted),
    ]


def test_users_text_stays_text(tmp_path, capsys):
    results = marked_up(MARKUP)
    _, markdown, html = written(results, tmp_path)
    for page in (rendered(markdown), Page(html)):
        assert page.tags.isdisjoint({"i", "img", "s"})
        assert ("href", "page") not in page.attributes
        assert page.text.count(MARKUP) >= 7
    assert (html.count("<script"), "script" in rendered(markdown).tags) == (1, False)
    terminal.print_results(results)
    terminal.print_claim(results[0].claim)
    assert capsys.readouterr().out.count(MARKUP) >= 6
    assert ElementTree.fromstring(to_junit(results)).find("*/testcase").get("name") == MARKUP
    assert [path.name for path in (tmp_path / "witnesses").iterdir()] == [
        "show-script-x-script-i-amp-link-page-i-p-b-c-a-b-s-bold-red-r-7-7-m.py"
    ]


@pytest.mark.parametrize(
    "text",
    [
        MARKUP,
        "\\input{x} }% ^_#\n\\end{document}",
        "'''\"\"\"\rexit()\x0c\nexit()",
        "coding: utf-7 +AAo-exit()",
        "\0\uffff",
    ],
    ids=range(5),
)
def test_users_text_is_no_code_in_scripts_latex_or_xml(text):
    plain, results = marked_up("plain")[0], marked_up(text)
    assert ast.dump(ast.parse(results[0].script().encode())) == ast.dump(ast.parse(plain.script()))
    assert len(ElementTree.fromstring(to_junit(results).encode()).findall("*/testcase")) == 3
    heading = lm.to_latex(results[0].claim).partition("\n\\[")[0]
    bare = re.sub(r"\\(noindent|text\w+|ensuremath|texttt|[%#$&_{}])", "", heading)
    assert not re.search(r"[\\%#$&_^\n]", bare)
    assert bare.count("{") == bare.count("}")


def test_control_characters_are_shown_and_not_obeyed(tmp_path, capsys):
    results = marked_up("\x1b[2J\u202e\x07")
    terminal.print_claim(results[0].claim)
    for text in (*written(results, tmp_path)[1:], capsys.readouterr().out):
        assert r"\x1b" in text
        assert not re.search("[\x1b\u202e\x07]", text)


def test_a_terminal_gets_colour_and_whole_ids(results, monkeypatch, capsys):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("COLUMNS", "60")
    monkeypatch.delenv("NO_COLOR", raising=False)
    with terminal.progress(len(results)) as advance:
        for result in results:
            advance(result)
    terminal.print_results(results)
    out, err = capsys.readouterr()
    assert "7/7" in err
    assert "\x1b[31mviolated" in out
    assert all(result.id in out for result in results)


@pytest.mark.parametrize("name", FILES)
def test_a_report_never_replaces_a_file_that_it_did_not_write(results, tmp_path, name):
    (tmp_path / name).write_text("my notes")
    with pytest.raises(lm.ClaimError, match="did not write it"):
        lm.write_report(results, tmp_path)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [(name, "my notes")]


def test_a_report_adds_to_an_earlier_one(results, tmp_path):
    written(results, tmp_path)
    assert all("norms" in text for text in written(results[1:3], tmp_path))
    assert {path.name for path in tmp_path.iterdir()} == {*FILES, "witnesses"}


def test_scripts_replace_only_those_of_the_earlier_report(results, tmp_path):
    norms, root = lm.write_report(results, tmp_path)
    norms.with_name("copy.py").write_text(norms.read_text())
    root.write_text("mine")
    (again,) = lm.write_report(results[3], tmp_path)
    assert {path.name for path in root.parent.iterdir()} == {"copy.py", norms.name, root.name, again.name}
    assert (root.read_text(), again.name) == ("mine", "show-root-2.py")


def test_a_failed_step_is_kept_apart_and_a_supplied_witness_is_called_so(tmp_path, capsys):
    step = lm.check(lm.Claim("c", then=a < 7, tags="step", example={a: 8}, expect="violated"), effort="quick")
    stored, markdown, html = written(step, tmp_path)
    terminal.print_results([step])
    alone = capsys.readouterr().out
    terminal.print_results([step, step])
    for text in (markdown, html, alone, capsys.readouterr().out, to_junit([step]), step._repr_latex_()):
        assert re.search("proof step|step of a proof", text)
        assert "supplied" in text.lower()
        assert not re.search(r"\d violated|False\. The kernel", text)
    assert all("This step of" in text for text in (step.script(), lm.to_latex(step)))
    assert json.loads(stored)["results"][0]["failed_step"] is True


def test_the_table_calls_a_witness_supplied_even_if_it_is_only_a_function(capsys):
    f, huber = lm.smooth_convex("f", 1, 2), {"family": "huber", "curvature": 1, "width": 1, "level": 0}
    result = lm.check(lm.Claim("c", then=2 * f(lm.ones(1)) < 1, example={"f": huber}), effort="quick")
    assert result.witness == {}
    terminal.print_results([result, result])
    assert capsys.readouterr().out.count("supplied: ") == 2


def test_a_corrected_form_is_set_against_the_printed_one(results, tmp_path):
    _, markdown, html = written(results[:2], tmp_path)
    assert "- then   norm(x, 1) <= 2*norm(x)\n+ for    a: real\n+ then   a*a + 1 > a\n" in markdown
    assert re.search(r"As printed\s+violated.*Corrected\s+proved", Page(html).text, re.DOTALL)


def test_the_curves_of_a_plot_are_the_two_sides():
    k, s = lm.natural("k"), lm.sequence("s", start=a, next=lambda s, t: 2 * s[t])
    (curves,) = illustrate(lm.check(lm.Claim("c", given=k >= 1, then=s[k] <= 3 * k), at={a: 1, k: 4}))[1]
    assert (curves.axis, curves.failure, curves.outside, curves.steps[:6]) == ("k", 4, [0], [0, 1, 2, 3, 4, 5])
    assert {name: line[:6] for name, line in curves.lines.items()} == {
        "s[k]": [1, 2, 4, 8, 16, 32],
        "3*k": [0, 3, 6, 9, 12, 15],
    }


def test_margins_are_counted_where_they_lie(search_alone):
    """Whatever x is, the sides are 1 to 1.001, which is a margin of 0.0005."""
    result = lm.check(lm.Claim("c", given=lm.norm(x) > 0, then=lm.norm(x) <= 1.001 * lm.norm(x)), effort="quick")
    ((power, count),) = result.evidence["margins"]
    assert (power, count > 100) == (-3.5, True)


def test_latex_spells_out_what_pdflatex_cannot_read():
    eta = lm.vector("η", 12)
    text = lm.to_latex(lm.check(lm.Claim("c", title="η ≤ 1", then=eta[0] > 0), at={eta: [0] * 12}))
    assert text.isascii()
    assert r"\eta \in \mathbb{R}^{12}" in text
    wide = lm.matrix("W", 1, 12)
    assert r"{MaxMatrixCols}{12}" in lm.to_latex(lm.check(lm.Claim("c", then=wide[0, 0] > 0), at={wide: [[0] * 12]}))


def test_a_file_in_place_of_the_folder_is_bad_input(results, tmp_path):
    (tmp_path / "out").write_text("")
    with pytest.raises(lm.ClaimError, match="cannot write the report"):
        lm.write_report(results, tmp_path / "out")


@pytest.mark.parametrize(
    ("one", "other"),
    [(A @ (x * y), (A @ x) * y), ((x @ y) * x, x @ (y * x)), (-(a**2), (-a) ** 2), (A @ (x @ A), A @ A.T @ x)],
    ids=str,
)
def test_different_terms_are_typeset_differently(one, other):
    assert to_latex(one) != to_latex(other)


def test_an_abbreviation_is_typeset_with_its_parameter():
    h = lm.let("h", lambda u: u + a)
    assert statement_latex(lm.Claim("c", then=h(a) > h(0)).statement)["where"] == [r"h\left(u\right) = u + a"]


def test_a_formula_can_break_after_a_sign_and_only_tall_brackets_stretch():
    pieces = ElementTree.fromstring(f"<p>{mathml(to_latex(abs(x[0]) + abs(1 / a) < lm.inf))}</p>")
    assert ["".join(piece.itertext()) for piece in pieces] == ["|x0|+", "|1a|<", "∞"]
    assert [mo.get("stretchy") for mo in pieces.iterfind(".//mo[@fence]")] == ["false", "false", "true", "true"]


def test_the_whole_catalogue_is_typeset(tmp_path):
    html = written([lm.Result("unknown", claim=claim) for claim in lm.catalog().values()], tmp_path)[2]
    formulas = re.findall("<math.*?</math>", html)
    assert 'source" open' not in html
    assert [f for f in formulas if re.search(r"[\\&]", "".join(ElementTree.fromstring(f).itertext()))] == []


@pytest.mark.parametrize(
    ("entries", "brief"),
    [
        (["1"] * 50, "ones(50)"),
        ([["-1/2"] * 30], "(-1/2)*ones(1, 30)"),
        (np.zeros((6, 7), int), "zeros(6, 7)"),
        (3 * np.eye(8, dtype=int), "3*eye(8)"),
        (np.diag(range(6)), "diag([0, 1, 2, 3, 4, 5])"),
        (np.eye(6, 7, dtype=int), None),
        (np.eye(7, k=1, dtype=int), None),
        (["1"] * 50 + ["2"], None),
        (["1"] * 5, None),
        (["root([1, 1, 1, 1], 0)"] * 9, None),
        (["max(1, 1)"] * 20, None),
    ],
)
def test_a_long_array_is_written_briefly_only_as_itself(entries, brief):
    text = str(np.array(entries).tolist()).replace("'", "")
    assert briefly(text) == (brief or text)
    assert parse_value(briefly(text)).shape == parse_value(text).shape
