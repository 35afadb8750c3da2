"""Bad input gets a place, a caret, a cause and a fix, with exit status 2 and never a traceback."""

from pathlib import Path

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

import lemmata as lm
from lemmata.theorems import from_table
from lemmata.theorems.core import input_limits

FOR = {"a": "real", "b": "real", "x": "vector(d)", "y": "vector(d)", "A": "matrix(d, d)", "B": "matrix(n, d)"}


def refusal(then, **more):
    with pytest.raises(lm.ClaimError) as caught:
        from_table({"id": "c", "for": FOR, "then": then, **more})
    return caught.value


@pytest.mark.parametrize(
    ("text", "marked", "fix"),
    [
        ("2x > 0", "2x", "2*x"),
        ("a b > 0", "a b", "a*b"),
        ("2(a + b) > 0", "2(a + b)", "2*(a + b)"),
        ("Ax == y", "Ax", "A @ x"),
        ("x_0 > 0", "x_0", "x[0]"),
        ("a = b", "=", "=="),
        ("a =< b", "=<", "<="),
        ("||x|| > 0", "||x||", "norm(x)"),
        ("1 ≤ |a|", "|a|", "abs(x)"),
        (r"\|x\| > 0", r"\|", r"\frac"),
        ("a² ≥ nrom(x)", "nrom", "`norm`"),
        ("ln(a) > 0", "ln", "log(x)"),
        ("np.linalg.norm(x) > 0", "np.linalg.norm", "norm(x)"),
        ("norm(x, ord=1) > 0", "norm(x, ord=1)", "norm(x, p)"),
        ("norm(A, 'F') > 0", "'F'", '"fro"'),
        ("norm(A, 3) > 0", "norm(A, 3)", "svals"),
        ("B @ B == B", "B @ B", ".T"),
        ("A*A == A", "A*A", "hadamard"),
        ("A^2 == A", "A^2", "mpow"),
        ("A⁻¹ == A", "A⁻¹", "inv(A)"),
        ("A^T == A", "A^T", "A.T"),
        ("exp(A) == A", "exp(A)", "expm"),
        ("A + 1 == A", "A + 1", "eye(n)"),
        ("A >= 0", "A >= 0", "is_psd"),
        ("A ⪰ 0", "⪰", "loewner"),
        ("x @ y.T == 0", "x @ y.T", "outer"),
        ("x·y >= 0", "x·y", "x @ y"),
        ("xᵀy >= 0", "ᵀy", "x.T @ y"),
        ("<x, y> > 0", "<x, y>", "x @ y"),
        ("x' @ y > 0", "'", "A.T"),
        ("x[a] > 0", "x[a]", "natural"),
        ("x[2**-1] > 0", "x[2**-1]", "floor"),
        ("x[:-1] > 0", "x[:-1]", "n - 1"),
        ("a + b", "a + b", "Compare"),
        ("0,5 < a", "0,5 < a", "0.5"),
        ("a > 0 && b > 0", "&&", "`and`"),
        ("a > 0 implies b > 0", "implies", "`given`"),
        ("for all a > 0", "for all", "`for`"),
        ("(a > 0", "(", "brackets"),
        ("a > 0  # why", "#", "outside the quotes"),
        ("True", "True", "condition"),
        ("sum(x[j] for j in x) > 0", "sum(x[j] for j in x)", "range(0, n)"),
        ("x[t] > 0", "t", "natural"),
        ("norm(x)^2_2 > 0", "2_2", "norm(x, 2)**2"),
        ("norm(x)_1 > 0", "_1", "norm(x, 2)"),
        ("x.T*y > 0", "x.T*y", "x @ y"),
        ("∇f(x) == 0", "∇", "grad(f, x)"),
        ("f'(x) == 0", "f'", "grad(f, x)"),
        ("norm(y - x*) > 0", "*", "argmin(f)"),
        ("A^+ == A", "^+", "pinv(A)"),
        ("lambda_max(A) > 0", "lambda_max", "eigmax(A)"),
        ("σ_min(A) > 0", "σ_min", "min(svals(A))"),
        ("a <= O(1/b)", "O", "sharpen"),
        ("a << b", "<<", "C*b"),
        ("e^a > 0", "e", "exp(a)"),
        ("log a > 0", "log ", "log(a)"),
        ("log(a, 2) > 0", "log(a, 2)", "log(a)/log(2)"),
        ("sin^2(a) < 1", "sin", "after the bracket"),
        ("x[0] + ... + x[d] > 0", "...", "range(0, n)"),
        ("sum_i x[i] > 0", "sum_i", "range(0, n)"),
        ("sum(x[i], i, 1, d) > 0", "sum(x[i], i, 1, d)", "for j in range"),
        ("x[i] > 0 for i in range(d)", "x[i] > 0 for i in range", "all("),
        ("a in [0, 1]", "in [0, 1]", "0 <= a <= 1"),
        ("x -> 0", "->", "limit(x)"),
        ("a > 0 iff b > 0", "iff", "each direction"),
        ("A is psd", "is psd", "is_psd(A)"),
        ("A == [1 2; 3 4]", "[1 2; 3 4]", "[[1, 2], [3, 4]]"),
        ("A ⊗ A == 0", "⊗", "kron"),
        ("a >= b.", ".", "Drop it"),
    ],
)
def test_a_mistake_is_marked_and_has_a_fix(text, marked, fix):
    error = refusal(text)
    _, shown, carets, advice = str(error).split("\n")
    assert shown[carets.index("^") : len(carets)] == marked
    assert fix in advice


def test_a_function_word_with_no_function_is_a_mistake():
    assert 'f = "convex(d)"' in refusal("argmin(x) > 0").fix


def test_a_transposed_factor_is_refused_in_python_too():
    x = lm.vector("x", "d")
    with pytest.raises(lm.ClaimError, match="two readings"):
        lm.Claim("c", then=x.T * x >= 0)


@pytest.mark.parametrize(("typed", "read"), [("A^⊤ == A⊤", "A.T == A.T"), ("a ÷ 2 ≦ 1_000 ∗ b", "a/2 <= 1000*b")])
def test_signs_from_a_pdf_are_read(typed, read):
    assert str(from_table({"id": "c", "for": FOR, "then": typed}).statement.then) == read


def test_text_is_never_run(tmp_path):
    target = tmp_path / "made"
    assert "unknown function `open`" in refusal(f"open({str(target)!r}, 'w') > 0").cause
    assert not target.exists()


doubling = {"f0(u)": "u"} | {f"f{i + 1}(u)": f"f{i}(u + 1) + f{i}(2*u)" for i in range(40)}


@pytest.mark.parametrize(
    ("then", "more", "cause"),
    [
        ("a" + " " * input_limits.MAX_TEXT + "> 0", {}, "characters"),
        ("+".join("a" * (input_limits.MAX_DEPTH + 1)) + " > 0", {}, "nests more than"),
        ("+".join("a" * 40_000) + " > 0", {}, "nest"),
        ("(" * 5000 + "a" + ")" * 5000 + " > 0", {}, "nested too deeply"),
        ("-" * 50_000 + "a > 0", {}, "nested too deeply"),
        ("9" * (input_limits.MAX_DIGITS + 1) + " > a", {}, "digits"),
        ("9" * 90_000 + " > a", {}, "digits"),
        ("1e999999999 > a", {}, "digits"),
        ("1e" + "9" * 30 + " > a", {}, "digits"),
        ("zeros(10**9) == 0", {}, "entries"),
        ("kron(eye(1000), eye(1000)) == 0", {}, "entries"),
        ("a > 0", {"exists": {"M": "matrix(10**5, 10**5)"}}, "entries"),
        ("f40(a) > 0", {"let": doubling}, "uses"),
    ],
    ids=range(13),
)
def test_input_past_a_limit_is_refused(then, more, cause):
    error = refusal(then, **more)
    assert cause in error.cause
    assert len(str(error)) < 500


@pytest.mark.parametrize("then", ["sum(j for j in range(10**12)) > 0", "s[10**12] > 0"])
def test_a_run_past_the_limit_on_steps_is_unknown(then):
    result = lm.check(from_table({"id": "c", "then": then, "sequence": {"s": {"start": "1", "next": "s[t]"}}}))
    assert result.verdict == "unknown"
    assert f"{input_limits.MAX_STEPS:,}" in result.reason


GOOD = '[[claim]]\nid = "good"\nthen = "a*a >= 0"\n[claim.for]\na = "real"\n\n'
HEAD = '[[claim]]\nid = "bad"\n'


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('then = "a > 2a" #!\n[claim.for]\na = "real"', "2*x"),
        ('given = [\n"1 > 0",\n"1 = 0", #!\n]\nthen = "1 > 0"', "=="),
        ('then = "a > 0"\n[claim.for]\na = "reel" #!', "`real`"),
        ('then = "1 > 0"\n[claim.for]\nx = "R^d" #!', "vector(d)"),
        ('then = "1 > 0"\n[claim.for]\nA = "ℝ^(n×d)" #!', "matrix(n, d)"),
        ('then = "1 > 0"\n[claim.for]\na = "> 0" #!', "Write positive"),
        ('then = "1 > 0"\n[claim.for]\n"a, b" = "real" #!', "a line of its own"),
        ('then = "1 > 0"\nassume = "1 > 0" #!', "`given`"),
        ('then = "s[1] > 0"\n[claim.sequence.s]\nstart = "0"\nnext = "s[t+1] = s[t]/2" #!', "only the right side"),
        ('then = "a > 0"\n[claim.for]\na = real #!', "in quotes"),
        ('then = "w > 0"\n[claim.let]\nv = "1"\nw = "v + u" #!', "unknown name `u`"),
        ('then = "1 > 0"\n[claim.let]\nunused = "u" #!', "unknown name `u`"),
        ('then = "v > 0"\n[claim.let]\nv = "w"\nw = "v" #!', "circular"),
        ('then = "1 > 0"\n[claim.let]\ng(x) = "x" #!', "in quotes"),
        ('then = "s[1] > 0"\n[claim.sequence.s]\nstart = "0"\nnext = "s[t+1]" #!', "circular"),
        ('then = "s[1] > 0"\n[claim.sequence.s]\nstart = "0"\nnext = "[1, 2]" #!', "one shape"),
        ('then = "s[1] > 0"\n[claim.sequence.s]\nstart = "0"\nnxt = "1" #!', "`next`"),
        ('then = "s[1] > t"\nfor.t = "real"\n[claim.sequence.s]\nstart = "0"\nnext = "s[t] - t" #!', "two readings"),
        ('then = "1 > 0"\ngivn = "1 > 0" #!', "`given`"),
        ('then = "1 > 0"\nexpect = "violate" #!', "`violated`"),
        ('then = "1 > 0"\ntitle = 3 #!', "must be text"),
        ("then = true #!", "in quotes"),
        ('[claim.for]\na = "real"\nthen = "a > 0" #!', "Move it above"),
        ('then = "norm([[1]], "fro") > 0" #!', "cannot nest"),
        ("then = “1 > 0” #!", "straight quotes"),
        ('then\xa0= "1 > 0" #!', "no-break"),
        ('then = "1 > 0"\n``` #!', "code fence"),
        ('then = "a > 0"\nfor.a = "real"\n[[claim.example]]\na = 1\n[[claim.example]]\na = [1] #!', "has shape"),
    ],
)
def test_a_file_error_names_its_line(cli, text, message):
    """`#!` marks the line to blame."""
    content = f"{GOOD}{HEAD}{text}\n\n{GOOD.replace('good', 'last')}"
    Path("c.toml").write_text(content, encoding="utf-8")
    line = content[: content.index("#!")].count("\n") + 1
    run = cli("check", "c.toml")
    assert (run.status, run.out) == (2, "")
    assert run.err.startswith(f"error: c.toml:{line}: ")
    assert message in run.err
    assert not Path("lemmata-report").exists()


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("claim = lm.Claim('c', then=0 < lm.real('a') < 1)", "(0 < x) & (x < 1)"),
        ("claim = lm.Claim('c', then=a > 0)", "NameError"),
        ("claim = (", "SyntaxError"),
        ("raise SystemExit(0)", "SystemExit"),
    ],
)
def test_an_error_in_a_python_file_names_its_line(cli, source, message):
    Path("c.py").write_text(f"import lemmata as lm\n{source}\n")
    run = cli("check", "c.py")
    assert run.status == 2
    assert run.err.startswith("error: c.py:2: ")
    assert message in run.err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["check", "missing.toml"], "no such file"),
        (["check", "precond-limt"], "`precond-limit`"),
        (["check", "x > 0"], "put -e before it"),
        (["check", ""], "neither a file nor in the catalogue"),
        (["check", "x" * 5000], "neither a file nor in the catalogue"),
        (["check", "."], "no .toml files"),
        (["check", "-e", "x > 0"], '--for "x: real"'),
        (["check", "-e", "x > 0", "--for", "x in R"], "name: sort"),
        (["check", "-e", "x > 0", "--for", "x: reel"], "--for: unknown sort"),
        (["check", "-e", "x > 0", "--for", "x: real", "--for", "x: real"], "twice"),
        (["check", "-e", "x > 0", "--for", "x: real", "--given", "x = 1"], "--given: a single"),
        (["check", "-e", "x", ">", "0"], "Put it in quotes"),
        (["check", "--for", "x: real"], "go with -e"),
        (["check", "--effort", "hard"], "--effort"),
        (["check", "--jobs", "0"], "--jobs"),
        (["check", "--seed", "-1"], "--seed"),
        (["check", "--timeout", "0"], "timeout"),
        (["check", "--timeout", "nan"], "timeout"),
        (["show", "nothing"], "lemmata list"),
        (["replay", "missing.json"], "cannot read"),
    ],
    ids=lambda value: str(value)[:50],
)
def test_a_bad_command_exits_2(cli, arguments, message):
    run = cli(*arguments)
    assert run.status == 2
    assert message in run.err


def loads_or_is_refused(table):
    try:
        claim = from_table(table)
    except lm.ClaimError as error:
        assert str(error)
    else:
        assert lm.loads(lm.dumps(claim)) == [claim]


TOKENS = "a x A d 1 0.5 + - * / ^ @ ( ) [ ] , : < == .T and not if else inf 'fro' ² ᵀ lambda |"
CALLS = ["norm(", "sum(", "max(", "block(", "all(", "where(", "zeros(", "limit(", "for j in range("]


@seed(0)
@settings(max_examples=400, deadline=None, database=None)
@given(st.lists(st.sampled_from([*TOKENS.split(), *CALLS]), max_size=7).map(" ".join) | st.text(max_size=8))
def test_no_text_crashes_the_reader(text):
    for then in (text, f"{text}) == 0"):
        loads_or_is_refused({"id": "c", "for": FOR, "then": then})
    loads_or_is_refused({"id": "c", "for": {"v": text}, "then": "v == v"})


KEYS = ["id", "given", "then", "for", "exists", "let", "sequence", "example", "proof", "tags", "expect"]
DATA = st.recursive(
    st.sampled_from(["a", "a > 0", "real", "", 1, True]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["a", "s", "start", "next"]), inner),
    max_leaves=4,
)


@seed(0)
@settings(max_examples=300, deadline=None, database=None)
@given(st.sampled_from(KEYS), DATA)
def test_no_value_of_a_key_crashes_the_reader(key, value):
    loads_or_is_refused({"id": "c", "for": {"a": "real"}, "then": "a > 0", key: value})
