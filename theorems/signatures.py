"""The type of each kind of operation, and the message when its operands do not fit."""

from __future__ import annotations

from collections.abc import Callable
from functools import reduce

from .errors import ClaimError
from .shapes import Shape, check_entries, constant, describe, describe_shape, same_shape
from .terms import Apply, Kind, Over, Term, Type, apply, bare, is_apply, number

Signature = Callable[..., Type]

COMPARISONS = ("lt", "le", "gt", "ge", "eq", "ne")
SCALAR = Type(Kind.REAL)
TRUTH = Type(Kind.TRUTH)
WORD = Type(Kind.WORD)

_NOT_A_NUMBER = {
    Kind.TRUTH: "To count a condition, write where(condition, 1, 0).",
    Kind.SEQUENCE: "Write x[k] for one term of a sequence, or limit(x).",
    Kind.INFINITE: "inf can be the order of a norm, one side of a comparison, or an operand of min or max.",
    Kind.WORD: "",
}


def need_numbers(*terms: Term) -> None:
    for term in terms:
        if term.type.kind in _NOT_A_NUMBER:
            raise ClaimError(f"{describe(term)}, and a number is needed", _NOT_A_NUMBER[term.type.kind])


def need_truths(*terms: Term) -> None:
    for term in terms:
        if term.type.kind is not Kind.TRUTH:
            raise ClaimError(f"{describe(term)}, and a truth value is needed", "Compare it with something.")


def need_integer(term: Term, role: str) -> None:
    if term.type != Type(Kind.INTEGER):
        raise ClaimError(
            f"{role} must be an integer, and `{term}` need not be one",
            "Declare the variable `natural` or `integer`, or round with floor(...).",
        )


def _need_rank(term: Term, *ranks: int) -> None:
    need_numbers(term)
    if len(term.shape) not in ranks:
        wanted = " or ".join(("a scalar", "a vector", "a matrix")[rank] for rank in ranks)
        raise ClaimError(f"{describe(term)}, and {wanted} is needed")


def _misfit(left: Term, right: Term, fix: str = "") -> ClaimError:
    return ClaimError(f"the shapes do not fit: {describe(left)}, and {describe(right)}", fix)


def _ambiguous(what: str, fix: str) -> ClaimError:
    return ClaimError(f"{what} has two readings on a matrix", fix)


def _has_matrix(*terms: Term) -> bool:
    return any(len(term.shape) == 2 for term in terms)


def _kind(*terms: Term) -> Kind:
    return Kind.INTEGER if all(term.type == Type(Kind.INTEGER) for term in terms) else Kind.REAL


def _broadcast(*terms: Term) -> Shape:
    need_numbers(*terms)
    arrays = [term for term in terms if term.shape]
    for other in arrays[1:]:
        if not same_shape(arrays[0].shape, other.shape):
            raise _misfit(arrays[0], other)
    return arrays[0].shape if arrays else ()


def _alike(what: str, fix: str, *terms: Term) -> Type:
    """Entry by entry. The only scalar that means one thing beside a matrix is 0."""
    if _has_matrix(*terms) and any(not term.shape and constant(term) != 0 for term in terms):
        need_numbers(*terms)
        raise _ambiguous(what, fix)
    return Type(_kind(*terms), _broadcast(*terms))


_SCALAR_AS_MATRIX = "Write c*eye(n) for a multiple of the identity, or c*ones(n, d) for every entry."


def addition(left: Term, right: Term) -> Type:
    return _alike("adding a scalar", _SCALAR_AS_MATRIX, left, right)


def negation(x: Term) -> Type:
    if x.type.kind is not Kind.INFINITE:
        need_numbers(x)
    return x.type


def multiplication(left: Term, right: Term) -> Type:
    if left.shape and right.shape and _has_matrix(left, right):
        raise _ambiguous("`*`", "Write A @ B for the matrix product, or hadamard(A, B) entry by entry.")
    return Type(_kind(left, right), _broadcast(left, right))


def division(left: Term, right: Term) -> Type:
    if right.shape and _has_matrix(left, right):
        raise _ambiguous("`/`", "Write A @ inv(B) for the inverse, or entries(A) / entries(B).")
    return Type(Kind.REAL, _broadcast(left, right))


def entrywise(name: str, on_matrices: str = "", *, integer: bool | None = False) -> Signature:
    """`integer` says whether a scalar result is an integer; None means that it follows the operands."""

    def signature(*terms: Term) -> Type:
        if _has_matrix(*terms):
            need_numbers(*terms)
            fix = f"Write {on_matrices}, or use" if on_matrices else "Use"
            raise _ambiguous(f"`{name}`", f"{fix} entries(A), the vector of its entries.")
        shape = _broadcast(*terms)
        if integer is None:
            return Type(_kind(*terms), shape)
        return Type(Kind.INTEGER if integer and not shape else Kind.REAL, shape)

    return signature


def infinity_sign(term: Term) -> int:
    """1 for inf, -1 for -inf, and 0 for any other term."""
    if term.type.kind is not Kind.INFINITE:
        return 0
    return -infinity_sign(bare(term).parts[0]) if is_apply(bare(term), "neg") else 1


def extremum(name: str) -> Signature:
    neutral = 1 if name == "min" else -1

    def signature(*terms: Term) -> Type:
        if len(terms) == 1:
            return reduction(*terms)
        finite = [term for term in terms if infinity_sign(term) != neutral]
        return entrywise(name, integer=None)(*(finite or terms))

    return signature


def reduction(x: Term) -> Type:
    _need_rank(x, 1, 2)
    return SCALAR


def _finite(left: Term, right: Term) -> list[Term]:
    return [side for side in (left, right) if not infinity_sign(side)] or [left]


def ordering(left: Term, right: Term) -> Type:
    if _has_matrix(left, right):
        need_numbers(left, right)
        raise _ambiguous(
            "an inequality", "Write is_psd(A) or loewner(A, B) (A below B), or compare entries(A) entry by entry."
        )
    _broadcast(*_finite(left, right))
    return TRUTH


def equality(left: Term, right: Term) -> Type:
    _alike("comparing with a scalar", _SCALAR_AS_MATRIX, *_finite(left, right))
    return TRUTH


def connective(*terms: Term) -> Type:
    need_truths(*terms)
    return TRUTH


def mask_shape(condition: Term) -> Shape:
    """The shape of a condition that is read entry by entry, inside `where`, `all` or `any`."""
    need_truths(condition)
    condition = bare(condition)
    if is_apply(condition, *COMPARISONS):
        return _broadcast(*_finite(*condition.parts))
    if not is_apply(condition, "and", "or", "not"):
        return ()
    shapes = [shape for part in condition.parts if (shape := mask_shape(part))]
    if not all(same_shape(shapes[0], shape) for shape in shapes):
        raise ClaimError(f"the parts of `{condition}` compare arrays of different shapes")
    return shapes[0] if shapes else ()


def quantifier(condition: Term) -> Type:
    mask_shape(condition)
    return TRUTH


def conditional(condition: Term, chosen: Term, otherwise: Term) -> Type:
    need_truths(condition)
    if chosen.type.kind is Kind.TRUTH:
        return connective(chosen, otherwise)
    return _alike("a scalar branch", _SCALAR_AS_MATRIX, chosen, otherwise)


def where(condition: Term, chosen: Term, otherwise: Term) -> Type:
    need_numbers(chosen, otherwise)
    mask, branches = mask_shape(condition), conditional(condition, chosen, otherwise)
    if mask and branches.shape and not same_shape(mask, branches.shape):
        raise ClaimError(
            f"the condition is on {describe_shape(mask)}, and a choice is {describe_shape(branches.shape)}"
        )
    return Type(Kind.REAL, mask) if mask else branches


def product(left: Term, right: Term) -> Type:
    need_numbers(left, right)
    if not left.shape or not right.shape:
        raise _misfit(left, right, "Multiply by a scalar with *.")
    if len(right.shape) == 1 and is_apply(bare(right), "transpose"):
        raise ClaimError(
            "`x @ y.T` has two readings on vectors", "Write outer(x, y) for the matrix, or x @ y for the inner product."
        )
    if not same_shape(left.shape[-1:], right.shape[:1]):
        flipped = len(left.shape) == 2 and same_shape(left.shape[:1], right.shape[:1])
        raise _misfit(left, right, "Is a transpose (.T) missing?" if flipped else "")
    return Type(Kind.REAL, left.shape[:-1] + right.shape[1:])


def transpose(x: Term) -> Type:
    _need_rank(x, 1, 2)
    return Type(Kind.REAL, x.shape[::-1])


def literal(*items: Term) -> Type:
    for item in items:
        _need_rank(item, 0, 1)
        if not same_shape(items[0].shape, item.shape):
            raise _misfit(items[0], item, "The rows of a matrix have one length; block([x, y]) joins vectors.")
    return Type(Kind.REAL, (number(len(items)), *items[0].shape))


def slice_ends(*ends: Term) -> Type:
    for end in ends:
        if not is_apply(end, "open"):
            need_integer(end, "the end of a slice")
            if (constant(end) or 0) < 0:
                raise ClaimError("indices do not count from the end", "Write x[0:n - 1] for x[:-1].")
    return WORD


def index(base: Term, *keys: Term) -> Type:
    _need_rank(base, *range(len(keys), 3))
    shape = []
    for key, size in zip(keys, base.shape, strict=False):
        if is_apply(key, "slice"):
            low, high = key.parts
            high = size if is_apply(high, "open") else high
            shape.append(high if is_apply(low, "open") else high - low)
        else:
            need_integer(key, "an index")
    return Type(Kind.REAL, (*shape, *base.shape[len(keys) :]))


def _need_sequence(x: Term) -> None:
    if x.type.kind is not Kind.SEQUENCE:
        raise ClaimError(f"{describe(x)}, and the name of a sequence is needed", "Write limit(x), with no index.")


def step(x: Term, *keys: Term) -> Type:
    if len(keys) != 1 or is_apply(keys[0], "slice"):
        raise ClaimError("a sequence takes one index", "Write x[k][i] for an entry of a term.")
    need_integer(keys[0], "a step")
    return limit(x)


def limit(x: Term) -> Type:
    _need_sequence(x)
    return Type(Kind.REAL, x.shape)


def converges(x: Term) -> Type:
    _need_sequence(x)
    return TRUTH


def filled(*sizes: Term) -> Type:
    for size in sizes:
        need_integer(size, "a size")
    check_entries(sizes)
    return Type(Kind.REAL, sizes)


def identity(size: Term) -> Type:
    return filled(size, size)


def diag(x: Term) -> Type:
    _need_rank(x, 1, 2)
    return Type(Kind.REAL, x.shape * 2) if len(x.shape) == 1 else spectrum(x)


def outer(left: Term, right: Term) -> Type:
    _need_rank(left, 1)
    _need_rank(right, 1)
    return Type(Kind.REAL, left.shape + right.shape)


def kron(left: Term, right: Term) -> Type:
    _need_rank(left, 1, 2)
    _need_rank(right, len(left.shape))
    return Type(Kind.REAL, tuple(a * b for a, b in zip(left.shape, right.shape, strict=True)))


def hadamard(left: Term, right: Term) -> Type:
    _need_rank(left, 1, 2)
    _need_rank(right, len(left.shape))
    return Type(Kind.REAL, _broadcast(left, right))


def entries(x: Term) -> Type:
    _need_rank(x, 1, 2)
    return Type(Kind.REAL, (reduce(Term.__mul__, x.shape),))


def is_row(piece: Term) -> bool:
    """In a block matrix a vector is a column, and its transpose a row."""
    return len(piece.shape) == 1 and is_apply(bare(piece), "transpose")


def _as_block(piece: Term) -> Shape:
    _need_rank(piece, 0, 1, 2)
    one = number(1)
    return (one, *piece.shape) if is_row(piece) else (*piece.shape, one, one)[:2]


def _total(sizes: list[Term]) -> Term:
    return reduce(Term.__add__, sizes)


def block(*rows: Term) -> Type:
    if not any(is_apply(row, "row") for row in rows):
        for piece in rows:
            _need_rank(piece, 0, 1)
        return Type(Kind.REAL, (_total([(*piece.shape, number(1))[0] for piece in rows]),))
    heights, widths = [], []
    for row in rows:
        if not is_apply(row, "row"):
            raise ClaimError("each row of a block matrix is a list", "Write block([[A, B], [C, D]]).")
        for piece in row.parts:
            if not same_shape(_as_block(piece)[:1], _as_block(row.parts[0])[:1]):
                raise _misfit(row.parts[0], piece, "In a block matrix x is a column, and x.T a row.")
        heights.append(_as_block(row.parts[0])[0])
        widths.append(_total([_as_block(piece)[1] for piece in row.parts]))
        if not same_shape((widths[0],), (widths[-1],)):
            raise ClaimError(f"one row of blocks is {widths[0]} wide, and another {widths[-1]}")
    return Type(Kind.REAL, (_total(heights), widths[0]))


def matrix_map(A: Term) -> Type:
    _need_rank(A, 2)
    if not same_shape(A.shape[:1], A.shape[1:]):
        raise ClaimError(f"{describe(A)}, and a square matrix is needed")
    return Type(Kind.REAL, A.shape)


def square_to(result: Type) -> Signature:
    def signature(*matrices: Term) -> Type:
        for A in matrices:
            matrix_map(A)
        _broadcast(*matrices)
        return result

    return signature


def matrix_to(result: Type) -> Signature:
    def signature(A: Term) -> Type:
        _need_rank(A, 2)
        return result

    return signature


def pseudo_inverse(A: Term) -> Type:
    _need_rank(A, 2)
    return transpose(A)


def matrix_power(A: Term, exponent: Term) -> Type:
    _need_rank(exponent, 0)
    return matrix_map(A)


def spectrum(A: Term) -> Type:
    return Type(Kind.REAL, matrix_map(A).shape[:1])


def singular_values(A: Term) -> Type:
    _need_rank(A, 2)
    rows, columns = A.shape
    square = same_shape((rows,), (columns,))
    return Type(Kind.REAL, (rows if square else apply("min", *sorted(A.shape, key=str)),))


def order_of(p: Term | None) -> str:
    """The name of a norm: "1", "2", "inf", "fro", "nuc", or "p" for any other order."""
    if p is None:
        return "2"
    named = bare(p)
    if isinstance(named, Apply) and named.op in ("inf", "fro", "nuc"):
        return named.op
    return str(constant(p)) if constant(p) in (1, 2) else "p"


def norm(x: Term, p: Term | None = None) -> Type:
    need_numbers(x)
    order = order_of(p)
    if len(x.shape) == 2 and order == "p":
        raise ClaimError(
            'the order of a matrix norm is 1, 2, inf, "fro" or "nuc"',
            "Write norm(svals(A), p) for a Schatten norm, or norm(entries(A), p).",
        )
    if len(x.shape) < 2 and order == "nuc":
        raise ClaimError(f"{describe(x)}, and the nuclear norm needs a matrix")
    if p is not None and order == "p":
        _need_rank(p, 0)
        if (value := constant(p)) is not None and value <= 0:
            raise ClaimError("the order of a norm is positive", "sum(where(x != 0, 1, 0)) counts nonzeros.")
    return SCALAR


def root(coefficients: Term, position: Term) -> Type:
    _need_rank(coefficients, 1)
    need_integer(position, "the index of a root")
    return SCALAR


def min_norm(A: Term, b: Term, p: Term | None = None, weights: Term | None = None) -> Type:
    _need_rank(A, 2)
    if p is not None and order_of(p) != "inf":
        _need_rank(p, 0)
        if (value := constant(p)) is not None and value < 1:
            raise ClaimError("min_norm needs an order of 1 or more")
    for vector, size in ((b, A.shape[:1]), (weights, A.shape[1:])):
        if vector is not None:
            need_numbers(vector)
            if not same_shape(vector.shape, size):
                raise _misfit(A, vector, "In min_norm(A, b, p, w), b has an entry a row and w one a column.")
    return Type(Kind.REAL, A.shape[1:])


def unique(program: Term) -> Type:
    if not is_apply(bare(program), "min_norm"):
        raise ClaimError("unique takes a program", "Write unique(min_norm(A, b, p)).")
    return TRUTH


def over_range(term: Over) -> Type:
    need_integer(term.start, "the start of a range")
    need_integer(term.stop, "the end of a range")
    body = term.body
    if term.op in ("all", "any"):
        return connective(body)
    need_numbers(body)
    if any(term.index.name in size.free for size in body.shape):
        raise ClaimError(f"the shape of `{body}` changes along the range")
    if term.op == "array":
        _need_rank(body, 0, 1)
        return Type(Kind.REAL, (term.stop - term.start, *body.shape))
    if term.op != "sum" and _has_matrix(body):
        raise _ambiguous(f"`{term.op}`", "Write a product of matrices as a sequence, or use entries(A).")
    return body.type
