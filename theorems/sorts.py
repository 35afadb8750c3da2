"""What a variable may range over."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from .errors import ClaimError
from .shapes import Shape, check_entries, constant
from .signatures.operands import need_integer
from .terms import Kind, Term, Type, Variable, apply, variable


@dataclass(frozen=True)
class Sort:
    axes: tuple[int, ...]  # which of the sort's sizes each axis has
    latex: str
    conditions: Callable[[Term], list[Term]] = lambda x: []
    kind: Kind = Kind.REAL


def _equal(left: Term, right: object) -> Term:
    return apply("eq", left, right)


_SQUARE = (0, 0)

SORTS = {
    "real": Sort((), r"\in \mathbb{R}"),
    "positive": Sort((), "> 0", lambda x: [x > 0]),
    "nonnegative": Sort((), r"\ge 0", lambda x: [x >= 0]),
    "integer": Sort((), r"\in \mathbb{Z}", kind=Kind.INTEGER),
    "natural": Sort((), r"\in \mathbb{N}_{0}", lambda x: [x >= 0], Kind.INTEGER),
    "size": Sort((), r"\in \mathbb{N}_{+}", lambda x: [x >= 1], Kind.INTEGER),
    "vector": Sort((0,), r"\in \mathbb{R}^{#0}"),
    "unit": Sort((0,), r"\in \mathrm{unit}(#0)", lambda x: [_equal(x @ x, 1)]),
    "simplex": Sort((0,), r"\in \mathrm{simplex}(#0)", lambda x: [x >= 0, _equal(apply("sum", x), 1)]),
    "matrix": Sort((0, 1), r"\in \mathbb{R}^{#0 \times #1}"),
    "symmetric": Sort(_SQUARE, r"\in \mathbb{S}^{#0}", lambda A: [_equal(A, A.T)]),
    "psd": Sort(_SQUARE, r"\in \mathbb{S}_{+}^{#0}", lambda A: [_equal(A, A.T), apply("is_psd", A)]),
    "pd": Sort(_SQUARE, r"\in \mathbb{S}_{++}^{#0}", lambda A: [_equal(A, A.T), apply("is_pd", A)]),
    "diagonal": Sort(_SQUARE, r"\in \mathrm{diagonal}(#0)", lambda A: [_equal(A, apply("diag", apply("diag", A)))]),
    "orthogonal": Sort(_SQUARE, r"\in \mathrm{O}(#0)", lambda Q: [_equal(Q.T @ Q, apply("eye", Q.shape[0]))]),
}

FUNCTION_SORTS = (
    *("convex", "smooth", "smooth_convex", "smooth_strongly_convex", "lipschitz_convex", "indicator"),
    *("sequence", "uniform"),
)


def type_of_sort(name: str, sizes: Shape) -> Type:
    if name == "index":
        return Type(Kind.INTEGER)
    sort = SORTS[name]
    count = len(set(sort.axes))
    if len(sizes) != count:
        raise ClaimError(
            f"the sort `{name}` takes {('no size', 'one size', 'two sizes')[count]}",
            f"Write {name}{('', '(n)', '(n, d)')[count]}.",
        )
    for size in sizes:
        need_integer(size, "a size")
        if (value := constant(size)) is not None and value < 1:
            raise ClaimError("a size must be at least 1")
    shape = tuple(sizes[axis] for axis in sort.axes)
    check_entries(shape)
    return Type(sort.kind, shape)


def plain(x: Variable) -> Variable:
    """The same name and shape, with none of the structure that its sort promises."""
    sort = ("real", "vector", "matrix")[len(x.shape)] if x.type.kind is Kind.REAL else "integer"
    return variable(x.name, sort, *x.shape)


def membership(x: Variable) -> list[Term]:
    """What a value of the right shape must meet to belong to the sort of `x`.

    The conditions are on a plain variable, since evaluation takes the structure of a sort for granted.
    """
    return SORTS[x.sort].conditions(plain(x))


def sort_text(x: Variable) -> str:
    return f"{x.sort}({', '.join(map(str, x.parts))})" if x.parts else x.sort
