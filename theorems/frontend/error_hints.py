"""What people write from habit, and what to write instead."""

from __future__ import annotations

import re

from ..core.errors import ClaimError, did_you_mean, key_fix
from ..core.table_reader import refuse_habitual_sort
from ..operations.scalar_functions import SCALAR_FUNCTIONS

_NOT_AN_OPERATOR = "this is not an operator here"
_SUM = "Write sum(x[j] for j in range(0, n)). Indices start at 0, and the range stops before n."
_WORDS = rf"\b(?:{'|'.join(SCALAR_FUNCTIONS)}|det|trace|rank|diag|norm)"

# Looked for, in this order, only in text that could not be read: a pattern, the cause and the fix.
MISTAKES = [
    (r"\\[A-Za-z]+|\\\||\$", "this is LaTeX", "Write names without \\ or $, a/b for \\frac, and <= for \\le."),
    (r"\|\|[^|]+\|\||‖[^‖]+‖", "bars are not a norm", "Write norm(x), or norm(x, 1)."),
    (r"&&|\|\||\b(?:AND|OR|NOT)\b", _NOT_AN_OPERATOR, "Write `and`, `or` or `not`."),
    (r"\|[^|]+\|", "bars are not an absolute value", "Write abs(x)."),
    (r"<=>|⇔|⟺|\biff\b", "there is no `iff`", "State each direction as a claim, with its premise in `given`."),
    (r"->|→|\blim(?:_\S*)? ", "this is not how a limit is written", "Write limit(x) == 0. A premise goes in `given`."),
    (r"=>|⇒|⟹", "there is no arrow", "Write >= for at least. A premise goes in `given`."),
    (r"=<", "the signs are the wrong way round", "Write <=."),
    (r"<>|~=|/=", _NOT_AN_OPERATOR, "Write != for not equal."),
    (r"\bfor \w+ ?=|\b(?:sum|prod|min|max)_\w|[∑Σ]_|[∑∏]", "this is not how a range is written", _SUM),
    (r"\.\.\.|…|⋯", "dots cannot stand for terms", _SUM),
    (r"^\s*\w+\[t ?\+ ?1\]\s*=(?!=)", "`next` is only the right side", "Drop the left side and the `=`."),
    (r":=", "an expression defines nothing", 'Put the definition under [claim.let], as name = "...".'),
    (r"(?<![<>=!])=(?!=)", "a single `=` is not a comparison", "Write ==."),
    (r"===", _NOT_AN_OPERATOR, "Write ==."),
    (r"\[[^][;]*;[^][]*\]|\[[-\d.]+(?: +[-\d.]+)+\]", "entries need commas", "Write [1, 2], or [[1, 2], [3, 4]]."),
    (r"[∧∨¬;]|!(?=[(a-zA-Z])", _NOT_AN_OPERATOR, "Write `and`, `or` or `not`."),
    (r"(?<=[\w)])!(?!=)", "there is no factorial", "Write prod(j for j in range(1, n + 1))."),
    (r"[∀∃∈]|\bfor ?all\b", "variables are declared outside the expression", "Give each a sort in `for` or `exists`."),
    (r"\bimplies\b|^\s*if\b", "there is no `implies`", "Put the premise in `given`, or write `not p or q`."),
    (r"[⪯⪰≼≽≺≻]|\bis +\w+", _NOT_AN_OPERATOR, "Write loewner(A, B) for A below B, is_psd(A) or is_pd(A)."),
    (r"\bin *[\[(][^][()]*[\])]", "`in` takes no interval", "Write 0 <= a <= 1."),
    (r"≈", "a claim is exact", "Write abs(a - b) <= 0.001."),
    (r"<<|>>|[≪≫≲≳]", "a claim needs its constants", "Write a <= C*b with C in `let`. `lemmata sharpen` finds it."),
    (r"±|∓", "a sign has two values", "State both, or write abs(a - b) <= c."),
    (r"[∇∂]|\bgrad +\w|\b\w'(?=\()", "this is not how a gradient is written", "Write grad(f, x)."),
    (r"\^\+(?! *[\w(])|\^?†", "this is not a pseudo-inverse", "Write pinv(A), or A.T for the adjoint."),
    (r"(?<=\w)\^?[*⋆](?= *(?:[),<>=]|$))", "a star is not part of a name", 'Write xs, with xs = "argmin(f)" in `let`.'),
    (r"[⊙∘⊗]", _NOT_AN_OPERATOR, "Write hadamard(A, B) entry by entry, or kron(A, B)."),
    (r"[⌊⌈]", "these brackets do not round", "Write floor(a), or -floor(-a) for the ceiling."),
    (r"\bmod\b", _NOT_AN_OPERATOR, "Write a % b."),
    (r"(?<=\))_\w+", "a subscript cannot follow a bracket", "Write norm(x, 2) for an order, or (...)[i] for an entry."),
    (r"⟨[^⟨⟩]*⟩|(?<![\w)\]])(?<![\w)\]] )<\w+, *\w+>", "angles are not an inner product", "Write x @ y."),
    (r"[ᵀ⊤²³] *(?!(?:and|or|if|else|for)\b)[A-Za-z(]", "an operator is missing", "Write x.T @ y, or x**2*y."),
    (r"[{}]", "braces do not group", "Write round brackets, and x[k+1] for a subscript."),
    (r"(?<=[\w)\]])'(?![\w])", "`'` is not a transpose", "Write A.T."),
    (r"√", "`√` is not a function", "Write sqrt(x)."),
    (rf"{_WORDS} +(?=\w)", "a function needs its brackets", "Write log(a), det(A)."),
    (r"\.[*/^]", "there are no dotted operators", "On vectors, * / and ** act on each entry."),
    (r"(?<![\w.])\d++(?:\.\d*+)?(?![eE][-+]?\d)[^\W\d]\w*", "a product needs its sign", "Write 2*x for 2x."),
    (r"(?<![\w.])0\d+", "a number cannot start with 0", "Drop the leading zero."),
    (r"^[^(]*\bfor \w+ in range", "a loop needs a word round it", "Write all(x[j] > 0 for j in range(0, n))."),
    (r"(?<=[A-Za-z)\]])\.\s*$", "an expression has no full stop", "Drop it."),
]  # fmt: skip


def _spellings(*rows: tuple[str, str]) -> dict[str, str]:
    return {name: fix for names, fix in rows for name in names.split()}


OTHER_NAMES = _spellings(
    *(("ln", "log(x)"), ("tr Tr", "trace(A)"), ("transpose", "A.T"), ("dot inner", "x @ y"), ("inverse", "inv(A)")),
    *(("sgn", "sign(x)"), ("lim", "limit(x)"), ("pow", "x**p"), ("ceil", "-floor(-x)"), ("tan", "sin(x)/cos(x)")),
    *(("mean", "sum(x)/n"), ("len", "the name of the size"), ("eig", "eigvals(A)"), ("svd", "svals(A)")),
    *(("log2 log_2", "log(x)/log(2)"), ("log10 log_10", "log(x)/log(10)"), ("I Id identity", "eye(n)")),
    *(("e", "exp(a) for e^a, and exp(1) for e"), ("T", "A.T for a transpose"), ("fro", '"fro"'), ("nuc", '"nuc"')),
    *(("oo infinity infty Inf", "inf"), ("nabla gradient subgrad subgradient", "grad(f, x)"), ("sup", "max(x)")),
    *(("lambda_max λ_max λmax", "eigmax(A)"), ("lambda_min λ_min λmin", "eigmin(A)"), ("kappa κ", "cond(A)")),
    *(("sigma_max σ_max", "norm(A)"), ("sigma_min σ_min", "min(svals(A))"), ("rho ρ", "spectral_radius(A)")),
    *(("norm1 norm_1", "norm(x, 1)"), ("norm2 norm_2", "norm(x)"), ("norm_inf", "norm(x, inf)"), ("inf", "min(x)")),
    ("factorial", "prod(j for j in range(1, n + 1))"),
    ("binom", "prod((n - j)/(j + 1) for j in range(0, k))"),
    ("O o Θ Ω", "the bound out, as C/k with C in `let`. `lemmata sharpen` finds the constant"),
)
# These are common as the names of numbers, so only a call is taken for a habit.
CALLED_ONLY = re.compile(r"kappa|κ|rho|ρ|[OoΘΩ]|.*(?:max|min)")

OTHER_KEYS = _spellings(
    ("hypotheses hypothesis assume assumptions assuming premises if suppose", "given"),
    ("conclusion claim statement show prove goal", "then"),
    ("forall vars variables", "for"),
    ("where define definitions constants", "let"),
    ("name label", "id"),
    ("init initial", "start"),
    ("step update", "next"),
)

_SORTS = [
    (r"(?:R|ℝ)\^\W*\w+\W*(?:[x×*,]|times)\W*\w+\W*|matrix\(\w+ *[x×] *\w+\)", "matrix(n, d)"),
    (r"(?:R|ℝ)\^\W*\w+\W*", "vector(d)"),
    (r"R|ℝ|reals|float|scalar|number", "real"),
    (r"N|ℕ", "natural"),
    (r"Z|ℤ", "integer"),
    (r"(?:\w+ *)?> *0|positive \w+|(?:R|ℝ)_?\++", "positive"),
    (r"(?:\w+ *)?(?:>=|≥) *0", "nonnegative"),
    (r"[\[(].*,.*[\])]", 'real, and put "0 <= a <= 1" in `given`'),
    (r"(?:spd|positive[ _-]definite)\b.*", "pd(n)"),
    (r"positive[ _-]semi-?definite\b.*", "psd(n)"),
    (r"function\b.*", "its class, such as convex(d) or smooth_convex(d, L)"),
]


@refuse_habitual_sort.provide
def _refuse_habitual_sort(text: str) -> None:
    for pattern, sort in _SORTS:
        if re.fullmatch(pattern, text.strip()[:200]):
            raise ClaimError(f"unknown sort `{text.strip():.60}`", f"Write {sort}.").at(text, 0, len(text))


@key_fix.provide
def _key_fix(key: str, known: list[str]) -> str:
    return did_you_mean(OTHER_KEYS.get(key, key), known, f"Known here: {', '.join(known)}.")
