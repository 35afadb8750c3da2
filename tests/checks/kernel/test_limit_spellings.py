"""The rules for limits see the mathematics of a recurrence, however it is spelt."""

import pytest

from lemmata.checks.kernel import Outcome, examine
from lemmata.theorems import as_instance, loads

CLAIM = """
[[claim]]
id = "c"
then = "{then}"
[claim.for]
A = "matrix(n, d)"
b = "vector(n)"
eta = "positive"
eps = "positive"
[claim.let]
"g(x)" = "A.T @ (A @ x - b)"
"""
WIDE = {"n": 2, "d": 3, "A": "[[1, 2, 0], [0, 1, 3]]", "b": "[1, 1]"}
SQUARES = {"s": ("zeros(d)", "s[t] + g(x[t])**2")}
ADAGRAD = "x[t] - eta*g(x[t])/sqrt(s[t+1] + eps)"
GUARDED = "x[t] - eta*where(s[t+1] > 0, g(x[t])/sqrt(s[t+1]), 0)"


def find(then, following, others, data=WIDE, start="zeros(d)", rungs=(0,)):
    text = CLAIM.format(then=then)
    for name, (first, step) in {"x": (start, following), **others}.items():
        text += f"[claim.sequence.{name}]\nstart = {first!r}\nnext = {step!r}\n"
    statement = loads(text)[0].statement
    return examine(statement, as_instance(statement, {**data, "eta": "1/2", "eps": "1"}), rungs=rungs)


@pytest.mark.parametrize(
    ("following", "others"),
    [
        (ADAGRAD, SQUARES),
        (GUARDED, SQUARES),
        ("x[t] - eta*g(x[t])/sqrt(s[t] + eps)", SQUARES),
        ("x[t] - eta*g(x[t])/sqrt(s[t+1])", SQUARES),
        ("x[t] - eta*g(x[t])/(sqrt(s[t+1]) + eps)", SQUARES),
        ("x[t] - eta*g(x[t])/(eps + s[t]**0.5)", SQUARES),
        ("x[t] - eta*g(x[t])/sqrt(s[t+1] + t*eps)", SQUARES),
        ("x[t] - eta*(s[t+1] + eps)**-0.5*g(x[t])", SQUARES),
        ("x[t] - sqrt(eta**2/(s[t+1] + eps))*g(x[t])", SQUARES),
        ("x[t] - g(x[t])/(sqrt(s[t+1])/eta + eps)", SQUARES),
        ("x[t] - eta*g(x[t])/sqrt(max(s[t+1], eps/100))", SQUARES),
        ("x[t] - eta*g(x[t])/max(sqrt(s[t+1]), eps/100)", SQUARES),
        ("x[t] - eta*g(x[t])/where(s[t+1] == 0, 1, sqrt(s[t+1]))", SQUARES),
        ("x[t] - eta*inv(sqrtm(diag(s[t+1]) + eps*eye(d))) @ g(x[t])", SQUARES),
        ("x[t] - eta*pinv(diag(sqrt(s[t+1]))) @ g(x[t])", SQUARES),
        ("x[t] - eta*mpow(diag(s[t+1] + eps), -1/2) @ g(x[t])", SQUARES),
        ("x[t] - eta*diag(1/sqrt(s[t+1] + eps)) @ A.T @ (A @ x[t] - b)", SQUARES),
        ("[x[t][i] - eta*g(x[t])[i]/sqrt(s[t+1][i] + eps) for i in range(d)]", SQUARES),
        ("x[t] - [1/(i + 1) for i in range(d)]*g(x[t])/sqrt(s[t+1] + eps)", SQUARES),
        ("x[t] - g(x[t])/sqrt(s[t+1] + eps)/norm(A)", SQUARES),
        ("x[t] - pi/7*g(x[t])/(sqrt(s[t+1]) + exp(-3))", SQUARES),
        ("x[t] - 1/sqrt(2)*g(x[t])/sqrt(s[t+1] + (t + 1)*exp(-3))", SQUARES),
        ("x[t] - eta*g(x[t])/sqrt(eps + sum(g(x[j])**2 for j in range(t + 1)))", {}),
        ("x[t] - eta*g(x[t])/sqrt(sum(g(x[t])**2 + eps for t in range(t + 1)))", {}),
        ("[x[t][i] - eta*g(x[t])[i]/sqrt(sum(g(x[j])[i]**2 for j in range(t + 1))) for i in range(d)]", {}),
        ("x[t] - eta*g(x[t])/sqrt(diag(sum(outer(g(x[j]), g(x[j])) for j in range(t + 1))))", {}),
        ("x[t] - eta*inv(sqrtm(S[t+1])) @ g(x[t])", {"S": ("eps*eye(d)", "S[t] + diag(g(x[t])**2)")}),
        ("x[t] - eta*g(x[t])/sqrt(diag(S[t+1]))", {"S": ("eps*eye(d)", "S[t] + outer(g(x[t]), g(x[t]))")}),
        ("x[t] - eta*g(x[t])/h[t+1]", {"h": ("eps*ones(d)", "sqrt(h[t]**2 + g(x[t])**2)")}),
        ("x[t] - eta*g(x[t])/(h[t+1] + eps)", {"h": ("zeros(d)", "sqrt(h[t]**2 + g(x[t])**2)")}),
        ("x[t] - eta*g(x[t])/h[t]", {"h": ("eps*ones(d)", "sqrt(h[t]**2 + g(x[t])**2)")}),
        ("x[t] - eta*g(x[t])/h[t+1]", {"h": ("eps", "sqrt(h[t]**2 + norm(g(x[t]))**2)")}),
        ("x[t] - eta*g(x[t])/sqrt(v[t+1])", {"v": ("eps", "v[t] + norm(g(x[t]))**2")}),
        (ADAGRAD, {"s": ("zeros(d)", "s[t] + abs(g(x[t]))**2")}),
        (ADAGRAD, {"s": ("g(x[0])**2", "s[t] + g(x[t])*g(x[t])")}),
        ("x[t] - eta*g(x[t])/sqrt(s[t])", {"s": ("g(x[0])**2", "s[t] + g(x[t+1])**2")}),
        ("x[t] - eta*2/n*g(x[t])/sqrt(s[t+1] + eps)", {"s": ("zeros(d)", "s[t] + (2*g(x[t])/n)**2")}),
        ("x[t] - eta*v[t]/sqrt(s[t+1])", {"v": ("g(x[0])", "g(x[t+1])"), "s": ("ones(d)", "s[t] + v[t]**2")}),
        ("x[t] - eta*v[t+1]/sqrt(s[t+1])", {"v": ("zeros(d)", "g(x[t])"), "s": ("ones(d)", "s[t] + v[t+1]**2")}),
        ("x[t] - eta*A.T @ r[t]/sqrt(s[t+1])", {"r": ("-b", "A @ x[t+1] - b"), **SQUARES}),
        ("x[t] - v[t+1]", {"v": ("zeros(d)", "eta*g(x[t])/sqrt(s[t+1] + eps)"), **SQUARES}),
    ],
)
def test_adagrad_interpolates(following, others):
    finding = find("A @ limit(x) == b and norm(limit(x)) < 2", following, others)
    assert (finding.outcome, finding.reason) == (Outcome.HOLDS, "")
    assert finding.limits["x"].rule == "tail bound"


@pytest.mark.parametrize("following", [ADAGRAD, GUARDED, "x[t] - eta*g(x[t])/sqrt(s[t+1] + (t + 1)*eps)"])
@pytest.mark.parametrize(
    ("data", "then"),
    [
        ({"n": 1, "d": 1, "A": "[[2]]", "b": "[1]"}, "limit(x)[0] == 1/2"),
        ({"n": 1, "d": 2, "A": "[[0, 0]]", "b": "[1]"}, "limit(x) == 3"),
        ({"n": 1, "d": 2, "A": "[[2, 0]]", "b": "[1]"}, "limit(x)[0] == 1/2 and limit(x)[1] == 3"),
        ({"n": 2, "d": 2, "A": "[[1, 1], [1, 1]]", "b": "[0, 2]"}, "sum(limit(x)) == 1"),
    ],
)
def test_adagrad_on_degenerate_data(following, data, then):
    assert find(then, following, SQUARES, data, start="3*ones(d)").outcome is Outcome.HOLDS


def test_a_guard_may_open_late():
    """Along a chain, the gradient reaches one more coordinate at each step."""
    chain = "[[(1 if i == j else -1/2 if i == j + 1 else 0) for j in range(7)] for i in range(7)]"
    data = {"n": 7, "d": 7, "A": chain, "b": "[1, 0, 0, 0, 0, 0, 0]"}
    assert find("A @ limit(x) == b", GUARDED.replace("eta", "1/100"), SQUARES, data).outcome is Outcome.HOLDS


LARGE = {"n": 4, "d": 5, "A": "[[1,2,0,1,1], [0,1,3,-1,2], [2,0,1,1,-3], [1,1,1,4,0]]", "b": "[1, 1, 2, 0]"}


@pytest.mark.parametrize("data", [WIDE, LARGE])
@pytest.mark.parametrize(
    ("start", "following", "others"),
    [
        ("zeros(d)", "x[t] - g(x[t])/30", {}),
        ("zeros(d)", "x[t] - g(x[t])/norm(A)**2", {}),
        ("zeros(d)", "x[t] - 1/norm(A)**2*A.T @ (A @ x[t] - b)", {}),
        ("zeros(d)", "(eye(d) - A.T @ A/eigmax(A.T @ A)) @ x[t] + A.T @ b/eigmax(A.T @ A)", {}),
        ("zeros(d)", "inv(eye(d) + eta*A.T @ A) @ (x[t] + eta*A.T @ b)", {}),
        ("zeros(d)", "-sum(g(x[j]) for j in range(t + 1))/30", {}),
        ("zeros(d)", "x[t] - v[t+1]/30", {"v": ("zeros(d)", "v[t]/2 + g(x[t])")}),
        ("zeros(d)", "x[t] - v[t+1]", {"v": ("zeros(d)", "v[t]/2 + g(x[t])/norm(A)**2")}),
        ("zeros(d)", "x[t] - g(x[t])/30 + (x[t] - x[max(t - 1, 0)])/2", {}),
        (["zeros(d)", "zeros(d)"], "x[t] - g(x[t])/norm(A)**2 + (x[t] - x[t-1])/2", {}),
        ("zeros(d)", "y[t] - g(y[t])/norm(A)**2", {"y": ("zeros(d)", "x[t+1] + (x[t+1] - x[t])/3")}),
    ],
)
def test_linear_methods_find_the_least_norm_solution(start, following, others, data):
    finding = find("norm(limit(x) - pinv(A) @ b) < 1e-15", following, others, data, start)
    assert (finding.outcome, finding.reason) == (Outcome.HOLDS, "")
    assert finding.limits["x"].rule == "spectrum"


@pytest.mark.parametrize(("rate", "then"), [(1, "limit(x) == pinv(A) @ b"), (2, "not converges(x)")])
def test_an_algebraic_step_decides_ties(rate, then):
    assert find(then, f"x[t] - {rate}*g(x[t])/norm(A)**2", {}, rungs=(0, 1)).outcome is Outcome.HOLDS


def test_an_algebraic_step_may_scale_the_momentum():
    others = {"v": ("zeros(d)", "v[t]/2 + g(x[t])")}
    assert find("limit(x) == pinv(A) @ b", "x[t] - v[t+1]/norm(A)**2", others, rungs=(0, 1)).outcome is Outcome.HOLDS
