"""Sums, products, extrema and arrays over a range, in one spelling."""

from __future__ import annotations

from lemmata.theorems import Over, Term, Variable, apply, number, substitute

from . import normal_form, words
from .algebra import Algebra
from .form_to_term import Shape, position, to_term
from .normal_form import ANY, NONNEGATIVE, POSITIVE, ZERO, Form, Monomial, Signs, Word, flipped
from .syntax import from_zero, over

_MOST_PEELED = 400


def _named(algebra: Algebra, op: str, index: Variable, length: Term, body: Term) -> Over:
    """With the first index that is free to use, so that equal loops are one term."""
    first = algebra.context.index(length.free | (body.free - {index.name}))
    return over(
        op, first, length, body if first is index else algebra.normalised(substitute(body, {index.name: first}))
    )


def _signs_of_body(algebra: Algebra, loop: Over) -> Signs:
    """Without the equations, since an atom keeps its signs after they are gone."""
    return normal_form.signs(algebra.root.form(loop.body))


def _split(monomial: Monomial, index: Variable) -> tuple[Monomial, Monomial]:
    """The factors that do not depend on the index, and those that do."""
    moving = tuple(factor for factor in monomial if index.name in factor[0].term.free)
    return tuple(factor for factor in monomial if factor not in moving), moving


def _moves(word: Word, index: Variable) -> bool:
    return any(index.name in atom.term.free for atom, _ in word)


def _runs(algebra: Algebra, letter: normal_form.Letter, index: Variable, length: Term) -> bool:
    """Whether it is the basis vector at the index, in a space of just that length."""
    atom = letter[0]
    return (
        atom.kind == "basis" and position(letter) is index and algebra.form(atom.term.shape[0]) == algebra.form(length)
    )


def _column(algebra: Algebra, atom: normal_form.Atom, index: Variable, length: Term) -> Word | None:
    """The vector whose entry at the index the atom is."""
    for word in (atom.word, flipped(atom.word)) if atom.kind == "word" else ():
        if _runs(algebra, word[0], index, length) and not _moves(word[1:], index):
            return word[1:]
    return None


def _contracted(algebra: Algebra, moving: Monomial, word: Word, index: Variable, length: Term) -> Form | None:
    """The sum of a summand over all indices j of a space, if j occurs only in one or two basis vectors e_j.

    Σ e_j = ones and Σ e_j @ e_j.T = I. So Σ M[j, j] = trace(M), Σ x[j]·y[j] = x @ y and Σ x[j]·e_j = x.
    """
    places = [place for place, letter in enumerate(word) if _moves((letter,), index)]
    if not all(_runs(algebra, word[place], index, length) for place in places):
        return None
    if any(e not in (1, 2) for _, e in moving):
        return None
    if len(moving) == 1 and moving[0][1] == 1 and not places and moving[0][0].kind == "word":
        first, *inner, last = moving[0][0].word
        if all(_runs(algebra, end, index, length) for end in (first, last)) and not _moves(tuple(inner), index):
            return algebra.times(words.trace(algebra, tuple(inner), length), algebra.word(word))
    # Each scalar factor must be an entry x[j] of some column x.
    found = [_column(algebra, atom, index, length) for atom, e in moving for _ in range(e)]
    columns = [algebra.word(column) for column in found if column is not None]
    occurrences = len(columns) + len(places)
    if len(columns) < len(found) or occurrences not in (1, 2):
        return None
    if len(places) == 2:
        return algebra.word(word[: places[0]] + word[places[1] + 1 :])
    if occurrences == 1:
        columns.append(algebra.form(apply("ones", length)))
    if not places:
        return algebra.product(algebra.transposed(columns[0]), columns[1], algebra.word(word))
    (place,) = places
    vector = algebra.transposed(columns[0]) if word[place][1] else columns[0]
    return words.spliced(algebra, word[:place], vector, word[place + 1 :])


def _peeled(algebra: Algebra, length: Term) -> tuple[Term, list[Term]]:
    """A shorter length, and the indices that it leaves out: k + 2 gives k, and k and k + 1."""
    form = algebra.form(length)
    count = form.get(normal_form.UNIT, 0)
    rest = normal_form.minus(form, normal_form.number(count))
    if not rest and count <= 0:
        return number(0), []
    if not 0 < count <= _MOST_PEELED or not normal_form.is_whole(form) or not normal_form.signs(rest) <= NONNEGATIVE:
        return to_term(form), []
    return to_term(rest), [to_term(normal_form.total((rest, normal_form.number(i)))) for i in range(int(count))]


def _sum_of_one(algebra: Algebra, part: Form, index: Variable, length: Term, shape: Shape) -> Form:
    """The sum of one monomial and word, over a length with nothing to peel.

    Factors that do not depend on the index move out, and Σ 1 = max(length, 0).
    """

    ((monomial, word),) = part
    fixed, moving = _split(monomial, index)
    extent = normal_form.signs(algebra.form(length))
    if extent <= normal_form.NONPOSITIVE:
        return {}
    # An empty sum has a value even if a factor has none, and that factor must then stay inside.
    if extent != POSITIVE and algebra.conditions(to_term(normal_form.single(fixed))):
        fixed, moving = (), monomial
    ends = [p for p, letter in enumerate(word) if _moves((letter,), index)]
    ends += [p for p, (atom, _) in enumerate(word) if extent != POSITIVE and algebra.conditions(atom.term)]
    if not ends:
        if moving:
            whole = _named(algebra, "sum", index, length, to_term(normal_form.single(moving)))
            own = _signs_of_body(algebra, whole)
            inner = algebra.scalar(whole, normal_form.signs_of_sum(own, own) | ZERO)
        else:
            inner = algebra.form(length if extent <= NONNEGATIVE else apply("max", length, 0))
        return algebra.product(normal_form.single(fixed), inner, algebra.word(word))
    # Matrices at either end move out. A row cannot be written by itself, so an outer product stays whole.
    if len(shape) == 1:
        low, high = min(ends), len(word)
    elif len(shape) == 2 and any(map(normal_form.is_vector, word)):
        low, high = 0, len(word)
    else:
        low, high = min(ends), max(ends) + 1
    body = to_term(normal_form.single(moving, word[low:high]), shape)
    if len(body.shape) == 1 and high - low == 1 and word[low][0].kind == "entries":
        place = algebra.context.index(body.free | length.free | {index.name})
        inner = algebra.form(over("array", place, body.shape[0], over("sum", index, length, body[place])))
    else:
        inner = words.letter(algebra, _named(algebra, "sum", index, length, body), "sum")
    return algebra.product(normal_form.single(fixed), algebra.word(word[:low]), inner, algebra.word(word[high:]))


def _is_filled(algebra: Algebra, length: Term) -> bool:
    """Whether it is at least 1, as the size of each of the claim's variables is."""
    form = algebra.form(length)
    sizes = (size for x in algebra.context.statement.variables.values() for size in x.shape)
    return normal_form.signs(form) == POSITIVE or any(algebra.form(size) == form for size in sizes)


def _sum(algebra: Algebra, index: Variable, length: Term, body: Term) -> Form:
    """By linearity. Each summand is contracted if it can be, and otherwise has its last terms peeled off."""
    shorter, last = _peeled(algebra, length)
    if shorter is number(0) and (len(last) <= 3 or algebra.literal((length,))):
        return normal_form.total(algebra.form(substitute(body, {index.name: i})) for i in last)
    pieces, rest, filled = [], {}, _is_filled(algebra, length)
    for (monomial, word), coefficient in algebra.form(body).items():
        fixed, moving = _split(monomial, index)
        # Over an empty range, neither the fixed factors nor the contracted arrays need have values.
        if filled and (contracted := _contracted(algebra, moving, word, index, length)) is not None:
            pieces.append(algebra.times({(fixed, ()): coefficient}, contracted))
        else:
            rest[monomial, word] = coefficient
            one = _sum_of_one(algebra, normal_form.single(monomial, word), index, shorter, body.shape)
            pieces.append(normal_form.scaled(one, coefficient))
    pieces += [algebra.form(substitute(to_term(rest, body.shape), {index.name: i})) for i in last]
    return normal_form.total(pieces)


def _array(algebra: Algebra, index: Variable, length: Term, body: Term) -> Form:
    """[Σ c·m(j) for j] = Σ c·[m(j) for j], where [x[j] for j] = x and [1 for j] = ones."""
    length = algebra.size(length)
    if body.shape or algebra.literal((length,)):
        return words.letter(algebra, _named(algebra, "array", index, length, algebra.normalised(body)), "entries")
    pieces = []
    for (monomial, _), coefficient in algebra.form(body).items():
        fixed, moving = _split(monomial, index)
        column = _column(algebra, moving[0][0], index, length) if len(moving) == 1 and moving[0][1] == 1 else None
        if column is not None:
            vector = algebra.word(column)
        elif moving:
            array = _named(algebra, "array", index, length, to_term(normal_form.single(moving)))
            vector = words.letter(algebra, array, "entries")
        else:
            vector = algebra.form(apply("ones", length))
        pieces.append(algebra.times({(fixed, ()): coefficient}, vector))
    return normal_form.total(pieces)


def _extremum(algebra: Algebra, op: str, index: Variable, length: Term, body: Term) -> Form:
    """Written out if the length is a constant. Its sign is one that the body can have."""
    shorter, last = _peeled(algebra, length)
    if shorter is number(0) and last:
        items = [substitute(body, {index.name: i}) for i in last]
        return algebra.form(apply(op, *items) if len(items) > 1 else items[0])
    whole = _named(algebra, op, index, algebra.normalised(length), algebra.normalised(body))
    return algebra.scalar(whole, _signs_of_body(algebra, whole))


def _product(algebra: Algebra, index: Variable, length: Term, body: Term) -> Form:
    """With its last factors peeled off. What is left may be empty, and so 1."""
    shorter, last = _peeled(algebra, length)
    items = [substitute(body, {index.name: i}) for i in last]
    whole = _named(algebra, "prod", index, shorter, algebra.normalised(body))
    own = _signs_of_body(algebra, whole)
    if shorter is number(0):
        return algebra.product(*map(algebra.form, items))
    first = algebra.scalar(whole, own | POSITIVE if own <= NONNEGATIVE else ANY)
    return algebra.product(first, *map(algebra.form, items))


def loop(algebra: Algebra, term: Over) -> Form:
    """The form of a loop. A product or an extremum of arrays is taken entry by entry."""
    index, length, body = from_zero(algebra, term)
    if term.op == "sum":
        return _sum(algebra, index, length, body)
    if term.op == "array":
        return _array(algebra, index, length, body)
    if body.shape:
        place = algebra.context.index(term.free | {index.name})
        return algebra.form(over("array", place, body.shape[0], over(term.op, index, length, body[place])))
    if term.op == "prod":
        return _product(algebra, index, length, body)
    return _extremum(algebra, term.op, index, length, body)
