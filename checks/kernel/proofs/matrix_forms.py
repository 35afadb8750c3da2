"""The forms of diagonal matrices, inverses, powers and determinants."""

from __future__ import annotations

from lemmata.theorems import Apply, Term, apply, bare, is_apply

from . import blocks, normal_form, scalars, words
from .algebra import Algebra
from .form_to_term import array_of, text_order, to_term
from .normal_form import NONNEGATIVE, POSITIVE, Form
from .syntax import over

_LARGEST_EXPANDED = 4


def diagonal_variable(algebra: Algebra, D: Term) -> Form:
    """diag(D) is the atom, and D is built from it."""
    return _diagonal(algebra, algebra.form(apply("diag", D)), D.shape[0])


def _diagonal(algebra: Algebra, vector: Form, size: Term) -> Form:
    """diag is linear, and diag(ones) is the identity."""
    if algebra.literal((size,)):
        return words.letter(algebra, apply("diag", to_term(vector, (size,))), "diagonal")

    def of_word(word: normal_form.Word) -> Form:
        column = array_of(word, (size,))
        if is_apply(column, "ones"):
            return normal_form.number(1)
        return words.letter(algebra, apply("diag", column), "diagonal")

    return algebra.mapped(vector, of_word)


def _determinant(algebra: Algebra, rows: list[list[Form]]) -> Form:
    """By Laplace expansion along the first row."""
    if not rows:
        return normal_form.number(1)
    summands = []
    for j, entry in enumerate(rows[0]):
        cofactor = _determinant(algebra, [row[:j] + row[j + 1 :] for row in rows[1:]])
        summands.append(normal_form.scaled(algebra.times(entry, cofactor), (-1) ** j))
    return normal_form.total(summands)


def written_out(algebra: Algebra, M: Term) -> list[list[Form]] | None:
    """The entries of a matrix that is small enough for its determinant to be expanded."""
    lengths = algebra.literal(M.shape)
    if lengths is None or lengths[0] > _LARGEST_EXPANDED:
        return None
    return [[algebra.form(M[i, j]) for j in range(lengths[1])] for i in range(lengths[0])]


def minor(algebra: Algebra, rows: list[list[Form]], kept: tuple[int, ...], columns: tuple[int, ...]) -> Form:
    return _determinant(algebra, [[rows[i][j] for j in columns] for i in kept])


def _adjugate_inverse(algebra: Algebra, M: Term, rows: list[list[Form]]) -> Form:
    """Cramer's rule: inv(M) = adj(M)/det(M)."""
    others = [tuple(j for j in range(len(rows)) if j != i) for i in range(len(rows))]
    adjugate = normal_form.total(
        words.placed(algebra, normal_form.scaled(minor(algebra, rows, above, beside), (-1) ** (i + j)), (j, i), M.shape)
        for i, above in enumerate(others)
        for j, beside in enumerate(others)
    )
    return algebra.times(scalars.reciprocal(algebra, _determinant(algebra, rows)), adjugate)


def _function(algebra: Algebra, op: str, form: Form, shape: tuple[Term, ...], *more: Term) -> Form:
    """A matrix function with f(M.T) = f(M).T, so that one atom serves a matrix and its transpose."""
    M, other = to_term(form, shape), to_term(algebra.transposed(form), shape[::-1])
    if text_order(other) < text_order(M):
        return algebra.transposed(words.letter(algebra, apply(op, other, *more)))
    return words.letter(algebra, apply(op, M, *more), symmetric=algebra.root.form(M) == algebra.root.form(M.T))


def _inverse(algebra: Algebra, term: Apply) -> Form:
    """f(c·M) = f(M)/c and f(f(M)) = M, for `inv` and `pinv`; and inv(diag(v)) = diag(1/v).

    Where inv(c·M) is defined, c ≠ 0. For `pinv`, which is defined at 0, only positive atoms come out.
    """
    M = term.parts[0]
    if term.op == "inv" and (rows := written_out(algebra, M)) is not None:
        return _adjugate_inverse(algebra, M, rows)
    if not (form := algebra.form(M)):
        return {}
    size, common, rest = scalars.split(algebra, form, lambda atom: term.op == "inv" or atom.signs == POSITIVE)
    if normal_form.content(rest) < 0:
        size, rest = -size, normal_form.scaled(rest, -1)
    inner = to_term(rest, M.shape)
    if rest == normal_form.number(1):
        inverse = rest
    elif is_apply(inner, term.op):
        inverse = algebra.form(inner.parts[0])
    elif term.op == "inv" and all(not word or (len(word) == 1 and word[0][0].kind == "diagonal") for _, word in rest):
        inverse = algebra.form(apply("diag", 1 / apply("diag", inner)))
    else:
        inverse = _function(algebra, term.op, rest, M.shape)
    return algebra.times(scalars.reciprocal(algebra, {(common, ()): size}), inverse)


def _power(algebra: Algebra, M: Term, exponent: Term) -> Form | None:
    """M**(p + q) = M**p @ M**q for natural numbers p and q, and M**-n = inv(M)**n for a constant n."""
    parts, form = algebra.form(exponent), algebra.form(M)
    if (value := normal_form.as_number(parts)) is not None and value < 0 and value.q == 1:
        return _power(algebra, apply("inv", M), -exponent)
    if not normal_form.is_count(parts):
        return None
    bases = {
        m: _function(algebra, "mpow", form, M.shape, to_term(normal_form.single(m))) if m else form for m, _ in parts
    }
    powers = (scalars.power(algebra, bases[m], int(parts[m, w])) for m, w in normal_form.in_order(parts))
    return algebra.product(algebra.form(apply("eye", M.shape[0])), *powers)


def _rank_or_determinant(algebra: Algebra, op: str, M: Term) -> Form:
    """Both are 0 at 0, and the same for M and M.T. det(I) = 1, and c·I has full rank for a constant c ≠ 0."""
    form = algebra.form(M)
    if not form:
        return {}
    if op == "rank" and form.keys() == {normal_form.UNIT}:
        return algebra.form(M.shape[0])
    if op == "det" and form == normal_form.number(1):
        return form
    first = min(to_term(form, M.shape), to_term(algebra.transposed(form), M.shape[::-1]), key=text_order)
    return algebra.scalar(apply(op, first), NONNEGATIVE if op == "rank" else normal_form.ANY)


def form_of(algebra: Algebra, term: Apply) -> Form | None:
    """None for an operation that is to be an atom."""
    M = term.parts[0] if term.parts else term
    index = algebra.context.index(term.free)
    match term.op:
        case "diag" if len(M.shape) == 1:
            return _diagonal(algebra, algebra.form(M), M.shape[0])
        case "diag" if getattr(bare(M), "sort", "") == "diagonal":
            return words.letter(algebra, apply("diag", bare(M)))
        case "diag":
            return algebra.form(over("array", index, M.shape[0], M[index, index]))
        case "block":
            return blocks.block(algebra, term)
        case "hadamard":
            return algebra.form(over("array", index, M.shape[0], M[index] * term.parts[1][index]))
        case "inv" | "pinv":
            return _inverse(algebra, term)
        case "mpow":
            return _power(algebra, *term.parts)
        case "expm":
            form = algebra.form(M)
            return _function(algebra, "expm", form, M.shape) if form else algebra.form(apply("eye", M.shape[0]))
        case "det" if (rows := written_out(algebra, M)) is not None:
            return _determinant(algebra, rows)
        case "rank" | "det":
            return _rank_or_determinant(algebra, term.op, M)
    return None
