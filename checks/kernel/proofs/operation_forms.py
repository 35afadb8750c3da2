"""The form of each operation, from the forms of its operands."""

from __future__ import annotations

from lemmata.theorems import (
    COMPARISONS,
    QUERIES,
    SCALAR_FUNCTIONS,
    Apply,
    Kind,
    Over,
    Term,
    Variable,
    apply,
    bare,
    formula_at,
    infinity_sign,
    is_apply,
    is_function,
    is_indicator,
    is_sum,
    mask_shape,
    number,
    order_of,
    spread,
    substitute,
    unabbreviated,
)

from . import matrix_forms, normal_form, scalars, sum_forms, words
from .algebra import Algebra
from .form_to_term import Shape, text_order, to_term
from .formulas import FALSE, TRUE
from .normal_form import NONNEGATIVE, Form
from .refusals import RefusalError
from .syntax import along, entry, entry_by_parts, is_entrywise


def definition(algebra: Algebra, term: Term) -> Term | None:
    """What a term of a sequence is defined as, if its index shows which case applies."""
    recurrence, index = algebra.context.statement.sequences[bare(term.parts[0]).name], algebra.form(term.parts[1])
    value = normal_form.as_number(index)
    if value is not None and value.q == 1 and 0 <= value < len(recurrence.start):
        return recurrence.start[int(value)]
    late = normal_form.minus(index, normal_form.number(len(recurrence.start)))
    # Only a constant is counted down, or x[n] would become x[n - 1] for a size n and not match x[k] at k = n.
    if index.get(normal_form.UNIT, 0) < len(recurrence.start) or not normal_form.signs(late) <= NONNEGATIVE:
        return None
    return substitute(recurrence.next, {"t": to_term(normal_form.minus(index, normal_form.number(1)))})


def opaque(algebra: Algebra, term: Term) -> Form:
    """Nothing is known of it but that equal operands give equal values."""

    def normalised(part: Term) -> Term:
        if is_apply(part, "row", "slice"):
            return part.with_parts(map(normalised, part.parts))
        numeric = part.type.kind in (Kind.REAL, Kind.INTEGER)
        return algebra.normalised(part) if numeric else bare(part)

    # In a block, x.T is a row by its spelling alone.
    term = (
        term if is_apply(term, "block") or isinstance(term, Variable) else term.with_parts(map(normalised, term.parts))
    )
    return words.letter(algebra, term) if term.shape else algebra.scalar(term, scalars.guaranteed_signs(term))


def normalised_function(algebra: Algebra, F: Term) -> Term:
    """Weights are left as they are, since their signs must show in their spelling."""
    F = unabbreviated(F)
    if is_apply(F, "input"):
        return F.with_parts((F.parts[0], algebra.normalised(F.parts[1])))
    if isinstance(F, Apply):
        return F.with_parts(normalised_function(algebra, part) if is_function(part) else part for part in F.parts)
    return F


def _query(algebra: Algebra, term: Apply) -> Form:
    """The same function has the same value, subgradient and proximal point at equal arguments."""
    F, *rest = term.parts
    if term.op == "argmin":
        return words.letter(algebra, unabbreviated(term))
    if term.op in ("value", "grad") and is_sum(F):
        return algebra.form(spread(term))
    if term.op == "value" and is_indicator(bare(F)):
        return {}
    return opaque(algebra, term.with_parts((normalised_function(algebra, F), *rest)))


def _index(algebra: Algebra, term: Term) -> Form:
    """x[i] = e_i.T @ x and M[:, j] = M @ e_j, with basis vectors. A slice of a vector is the array of its entries."""
    base, *keys = term.parts
    if any(is_apply(key, "slice") and not all(is_apply(end, "open") for end in key.parts) for key in keys):
        if len(base.shape) == 2:
            return opaque(algebra, term)
        low = number(0) if is_apply(keys[0].parts[0], "open") else keys[0].parts[0]
        return algebra.form(along(algebra, "array", term, term.shape[0], lambda i: base[low + i]))
    form = algebra.form(base)
    if keys[1:] and not is_apply(keys[1], "slice"):
        form = algebra.times(form, words.basis(algebra, base.shape[1], keys[1]))
    if is_apply(keys[0], "slice"):
        return form
    return algebra.transposed(algebra.times(algebra.transposed(words.basis(algebra, base.shape[0], keys[0])), form))


def _norm(algebra: Algebra, term: Term) -> Form:
    """Every norm is homogeneous, ‖c·x‖ = |c|·‖x‖, so the common scalar factor comes out."""
    x, order = term.parts[0], order_of(term.parts[1] if term.parts[1:] else None)
    if not x.shape:
        return algebra.form(abs(x))
    if len(x.shape) == 1 and order == "p":
        p = term.parts[1]
        return algebra.form(apply("sum", abs(x) ** p) ** (1 / p))
    if len(x.shape) == 1 and order not in ("2", "fro"):
        return algebra.form(apply("sum" if order == "1" else "max", abs(x)))
    size, common, rest = scalars.split(algebra, algebra.form(x), lambda atom: True)
    rest = _up_to_sign(rest)
    if len(x.shape) == 1 or order == "fro":
        inner = _euclidean_norm(algebra, to_term(rest, x.shape), x.shape)
    else:
        inner = _matrix_norm(algebra, rest, x.shape, order)
    return algebra.times(scalars.absolute(algebra, {(common, ()): size}), inner)


def _up_to_sign(form: Form) -> Form:
    """Of a form and its negative, the one whose first coefficient is positive."""
    return normal_form.scaled(form, 1 if normal_form.content(form) > 0 else -1)


def _euclidean_norm(algebra: Algebra, x: Term, shape: Shape) -> Form:
    """The square root of x @ x, or of trace(x.T @ x)."""
    if len(shape) == 1:
        square, norm = algebra.form(x @ x), apply("norm", x)
    else:
        square, norm = algebra.form(apply("trace", x.T @ x)), apply("norm", x, apply("fro"))
    if len(square) <= 1 or algebra.literal(shape):
        return scalars.root(algebra, square, 2)
    return algebra.scalar(norm, NONNEGATIVE, (2, square))


def _matrix_norm(algebra: Algebra, form: Form, shape: Shape, order: str) -> Form:
    """The orders 1 and inf are the largest sum of a column and of a row. The others are the same for M and M.T."""
    M = to_term(form, shape)
    if not form or (order != "nuc" and form == normal_form.number(1)):
        return form
    if order in ("1", "inf"):
        rows = M if order == "inf" else M.T
        return algebra.form(along(algebra, "max", rows, rows.shape[0], lambda i: apply("sum", abs(rows[i]))))
    transpose = to_term(_up_to_sign(algebra.transposed(form)), shape[::-1])
    first = min(M, transpose, key=text_order)
    return algebra.scalar(apply("norm", first, apply("nuc")) if order == "nuc" else apply("norm", first))


def _reduction(algebra: Algebra, term: Apply) -> Form:
    """`sum`, `prod`, `min` or `max` of an array, as a loop over its rows or entries."""
    x = term.parts[0]
    inner = (lambda i: apply(term.op, x[i])) if len(x.shape) == 2 else (lambda i: entry(x, i))
    return algebra.form(along(algebra, term.op, x, x.shape[0], inner))


def _choice(algebra: Algebra, term: Term) -> Form:
    """A branch if the test is decided, and else an atom."""
    test, chosen, otherwise = term.parts
    if term.shape and is_apply(term, "where") and mask_shape(test):
        raise RefusalError("a condition on the entries of a matrix")
    if (known := algebra.formula(test)) in (TRUE, FALSE):
        return algebra.form(chosen if known == TRUE else otherwise)
    if is_apply(inner := bare(test), *COMPARISONS) and not any(map(infinity_sign, inner.parts)):
        test = inner.with_parts(map(algebra.normalised, inner.parts))
    whole = apply("if", test, algebra.normalised(chosen), algebra.normalised(otherwise))
    return words.letter(algebra, whole) if term.shape else algebra.scalar(whole)


def _scalar(algebra: Algebra, term: Apply) -> Form | None:
    """The functions of numbers, and those of arrays that have a formula in their entries."""
    parts = term.parts
    match term.op:
        case "min" | "max" if parts[1:]:
            return scalars.extremum(algebra, term.op, [algebra.form(p) for p in parts if not infinity_sign(p)])
        case "min" | "max" | "sum" | "prod":
            return _reduction(algebra, term)
        case "pow":
            return scalars.raised(algebra, *parts)
        case "mod":
            return algebra.form(parts[0] - parts[1] * (parts[0] // parts[1]))
        case "sqrt":
            return scalars.root(algebra, algebra.form(parts[0]), 2)
        case "norm":
            return _norm(algebra, term)
    one = {"abs": scalars.absolute, "exp": scalars.exponential, "log": scalars.logarithm, "floor": scalars.floor}
    if term.op in one:
        return one[term.op](algebra, algebra.form(parts[0]))
    if term.op not in SCALAR_FUNCTIONS:
        return None
    if identity := SCALAR_FUNCTIONS[term.op].identity:
        return algebra.form(formula_at(identity, parts[0]))
    return scalars.by_record(algebra, term.op, algebra.form(parts[0]))


def _linear(algebra: Algebra, term: Apply) -> Form | None:
    """The operations that are linear in each operand, and the constant arrays."""
    parts = term.parts
    match term.op:
        case "add":
            return normal_form.total(words.operand_forms(algebra, term))
        case "sub":
            return normal_form.minus(*words.operand_forms(algebra, term))
        case "neg":
            return normal_form.scaled(algebra.form(parts[0]), -1)
        case "mul" if not (parts[0].shape and parts[1].shape):
            return algebra.times(*map(algebra.form, parts))
        case "div" if not parts[1].shape:
            return algebra.times(algebra.form(parts[0]), scalars.over_term(algebra, parts[1]))
        case "matmul":
            left, right = map(algebra.form, parts)
            if len(parts[0].shape) == 2:
                return algebra.times(left, right)
            return algebra.transposed(algebra.times(algebra.transposed(left), right))
        case "outer":
            return algebra.times(algebra.form(parts[0]), algebra.transposed(algebra.form(parts[1])))
        case "transpose":
            return algebra.transposed(algebra.form(parts[0])) if len(term.shape) == 2 else algebra.form(parts[0])
        case "trace":
            return algebra.mapped(algebra.form(parts[0]), lambda word: words.trace(algebra, word, parts[0].shape[0]))
        case "index":
            return _index(algebra, term)
        case "zeros":
            return {}
        case "ones" if parts[1:]:
            return algebra.form(apply("outer", *(apply("ones", size) for size in parts)))
        case "ones":
            return words.letter(algebra, apply("ones", algebra.size(parts[0])), "entries")
        case "eye":
            if (lengths := algebra.literal(term.shape)) is None:
                return normal_form.number(1)
            return normal_form.total(
                words.placed(algebra, normal_form.number(1), (i, i), term.shape) for i in range(lengths[0])
            )
        case "array":
            rows = ((words.basis(algebra, term.shape[0], number(i)), algebra.form(p)) for i, p in enumerate(parts))
            return normal_form.total(algebra.times(unit, algebra.transposed(row)) for unit, row in rows)
    return None


def form_of(algebra: Algebra, term: Term) -> Form:
    """One level of `Algebra.form`."""
    if term.type.kind not in (Kind.REAL, Kind.INTEGER):
        raise RefusalError(f"`{term}` is not a number or an array")
    if isinstance(term, Variable):
        if term.sort == "diagonal":
            return matrix_forms.diagonal_variable(algebra, term)
        return opaque(algebra, term)
    if isinstance(term, Over):
        return sum_forms.loop(algebra, term)
    assert isinstance(term, Apply)
    if (form := _linear(algebra, term)) is not None:
        return form
    if is_entrywise(term):
        return algebra.form(along(algebra, "array", term, term.shape[0], lambda i: entry_by_parts(term, i)))
    if term.op in ("if", "where"):
        return _choice(algebra, term)
    if term.op in QUERIES:
        return _query(algebra, term)
    if term.op == "step":
        return opaque(algebra, term) if (value := definition(algebra, term)) is None else algebra.form(value)
    if not term.shape and (form := _scalar(algebra, term)) is not None:
        return form
    if (form := matrix_forms.form_of(algebra, term)) is not None:
        return form
    return opaque(algebra, term)
