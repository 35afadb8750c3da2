"""Products of matrices and vectors: rewriting, entries, inner products and traces."""

from __future__ import annotations

import itertools

from lemmata.theorems import Over, Term, apply, bare, is_apply, number, substitute, walk

from . import blocks, normal_form
from .algebra import Algebra
from .form_to_term import Shape, array_of, position, scalar_of, to_term
from .normal_form import POSITIVE, Atom, Form, Letter, Word, flipped, is_vector, word_order
from .refusals import RefusalError
from .syntax import over


def _is_circular(atom: Atom, value: Form) -> bool:
    """Whether an array or an integer is inside an atom of its value, where it would be replaced without end."""
    others = {*normal_form.scalars_in(value), *(other for _, word in value for other, _ in word)} - {atom}
    return bool(atom.term.shape or atom.whole) and atom.term in walk(*(other.term for other in others))


def orient(algebra: Algebra, equation: Term) -> tuple[dict[Atom, Form], dict[Word, Form]]:
    """A lone atom on the left is replaced by the right side. Otherwise the longest word is solved for."""
    if not is_apply(bare(equation), "eq"):
        raise RefusalError(f"`{equation}` is not an equation")
    left, right = sides(algebra, bare(equation))
    if len(left) == 1 and next(iter(left.values())) == 1:
        ((monomial, word),) = left
        scalar = len(monomial) == 1 and monomial[0][1] == 1 and not word and not any(w for _, w in right)
        array = len(word) == 1 and not monomial and not word[0][1] and not word[0][0].kind
        if (scalar or array) and not _is_circular(atom := (monomial or word)[0][0], right):
            return {atom: right}, {}
    difference = normal_form.minus(left, right)
    lead = max((word for _, word in difference), key=word_order, default=())
    leading = [(monomial, c) for (monomial, word), c in difference.items() if word == lead]
    if not lead or len(leading) > 1 or not all(e < 0 or atom.signs == POSITIVE for atom, e in leading[0][0]):
        return {}, {}
    rest = {part: c for part, c in difference.items() if part[1] != lead}
    rules = {lead: algebra.times({(normal_form.inverted(leading[0][0]), ()): -1 / leading[0][1]}, rest)}
    mirror = {(monomial, flipped(word)): c for (monomial, word), c in rules[lead].items()}
    # A row cannot be written as an equation of its own. A matrix can, and must be if this would not terminate.
    if len(bare(equation).parts[0].shape) == 1 or all(word_order(w) < word_order(flipped(lead)) for _, w in mirror):
        rules.setdefault(flipped(lead), mirror)
    return {}, rules


def sides(algebra: Algebra, term: Term) -> list[Form]:
    """The forms of the operands, with a scalar beside a vector standing for every entry."""
    vector = next((part for part in term.parts if len(part.shape) == 1), None)
    return [
        algebra.form(part) if part.shape or vector is None else algebra.form(part * apply("ones", *vector.shape))
        for part in term.parts
    ]


def _spliced(algebra: Algebra, left: Word, middle: Form, right: Word) -> Form:
    return algebra.mapped(middle, lambda word: algebra.word(left + word + right))


def reduced(algebra: Algebra, word: Word) -> Form:
    if (shorter := algebra.rewritten(word)).keys() != {((), word)}:
        return algebra.mapped(shorter, algebra.word)
    for place, (left, right) in enumerate(itertools.pairwise(word)):
        if (joined := _joined(algebra, left, right)) is not None:
            return _spliced(algebra, word[:place], joined, word[place + 2 :])
        if (joined := _joined(algebra, *flipped((left, right)))) is not None:
            return _spliced(algebra, word[:place], algebra.transposed(joined), word[place + 2 :])
    vectors = [place for place, letter in enumerate(word) if is_vector(letter)]
    for row, column in itertools.pairwise(vectors):
        if word[row][1]:
            inner = _inner_product(algebra, word[row : column + 1])
            return _spliced(algebra, word[:row], inner, word[column + 1 :])
    return normal_form.single((), word)


def item(array: Term, index: Term) -> Term:
    """Of the array in an atom of the kind `entries`."""
    return substitute(array.body, {array.index.name: index}) if isinstance(array, Over) else number(1)


def _joined(algebra: Algebra, left: Letter, right: Letter) -> Form | None:
    """Two neighbours that make something plainer."""
    first, second = left[0], right[0]
    if first.kind == second.kind == "embedding":
        return blocks.joined(algebra, left, right)
    if first.kind == "basis" and left[1]:
        if second.kind == "basis":
            return algebra.form(apply("if", apply("eq", position(left), position(right)), 1, 0))
        if second.kind == "entries" and not right[1]:
            return algebra.transposed(algebra.form(item(second.term, position(left))))
        if second.kind == "diagonal":
            return algebra.times(algebra.form(second.term.parts[0][position(left)]), algebra.word((left,)))
    if first.kind == "diagonal" and second.kind == "diagonal":
        return algebra.form(apply("diag", first.term.parts[0] * second.term.parts[0]))
    if first.kind == "diagonal" and second.kind == "entries" and is_vector(right):
        return algebra.form(first.term.parts[0] * second.term)
    return None


def _smaller(algebra: Algebra, word: Word, spellings: list[Word]) -> Form | None:
    """Another spelling of the same number, if the rules take it to earlier words."""
    for spelling in sorted(spellings, key=word_order):
        form = algebra.rewritten(spelling)
        if all(word_order(other) < word_order(word) for _, other in form):
            return form
    return None


def _inner_product(algebra: Algebra, word: Word) -> Form:

    if len(sums := [place for place, (atom, _) in enumerate(word) if atom.kind == "sum"]) == 1:
        loop, (place,) = word[sums[0]][0].term, sums
        index = algebra.context.index(scalar_of(word).free)
        body = algebra.form(substitute(loop.body, {loop.index.name: index}))
        body = _spliced(algebra, word[:place], algebra.transposed(body) if word[place][1] else body, word[place + 1 :])
        return algebra.form(over("sum", index, loop.stop, to_term(body)))
    for (first, _), *rest in (word, flipped(word)):
        last = rest[-1][0]
        # Against ones, a plain word is what a sum over its entries comes to.
        plain = is_apply(first.term, "ones") and (last.kind != "entries" or len(rest) > 1)
        if first.kind == "entries" and not plain and (len(rest) == 1 or last.kind not in ("entries", "basis")):
            index = algebra.context.index(scalar_of(word).free)
            body = item(first.term, index) * array_of(tuple(rest), first.term.shape)[index]
            return algebra.form(over("sum", index, first.term.shape[0], body))
    if len(word) == 3 and word[1][0].kind == "diagonal":
        index, vectors = (
            algebra.context.index(scalar_of(word).free),
            [word[0][0].term, word[1][0].term.parts[0], word[2][0].term],
        )
        return algebra.form(
            over("sum", index, vectors[0].shape[0], vectors[0][index] * vectors[1][index] * vectors[2][index])
        )
    if (smaller := _smaller(algebra, word, [flipped(word)])) is not None:
        return algebra.mapped(smaller, algebra.word)
    return algebra.of_atom(algebra.context.atom(scalar_of(word), kind="word", word=word))


def trace(algebra: Algebra, word: Word, size: Term) -> Form:
    if not word:
        return algebra.form(size)
    if (row := next((p for p, letter in enumerate(word) if is_vector(letter) and letter[1]), None)) is not None:
        return algebra.word(word[row:] + word[:row])
    if len(word) == 1 and word[0][0].kind in ("diagonal", "sum", "entries"):
        index = algebra.context.index(word[0][0].term.free)
        return algebra.form(over("sum", index, size, word[0][0].term[index, index]))
    # Each rotation is a matrix of its own size, which matters if it reduces to the identity.
    for spelling in sorted((w[p:] + w[:p] for w in (word, flipped(word)) for p in range(len(w))), key=word_order):
        if (smaller := _smaller(algebra, word, [spelling])) is not None:
            rows = spelling[0][0].term.shape[spelling[0][1]]
            return algebra.mapped(smaller, lambda w, rows=rows: trace(algebra, w, rows))  # type: ignore[misc]
    return algebra.of_atom(algebra.context.atom(apply("trace", array_of(word, (size, size))), kind="trace", word=word))


def basis(algebra: Algebra, size: Term, index: Term) -> Form:
    term = apply("eye", algebra.size(size))[algebra.normalised(index)]
    return algebra.word(((algebra.context.atom(term, kind="basis"), False),))


def placed(algebra: Algebra, entry: Form, place: tuple[int, ...], shape: Shape) -> Form:
    """The array with this entry at one place, and 0 elsewhere."""
    column, *row = (basis(algebra, size, number(i)) for size, i in zip(shape, place, strict=True))
    return algebra.product(entry, column, *map(algebra.transposed, row))


def letter(algebra: Algebra, term: Term, kind: str = "", symmetric: bool = False) -> Form:
    """An array that is not taken apart, unless it is short enough to be written out."""
    symmetric = len(term.shape) == 2 and (symmetric or algebra.context.structure.symmetric(term))
    if (lengths := algebra.literal(term.shape)) is None:
        return algebra.of_atom(algebra.context.atom(term, kind=kind, symmetric=symmetric))

    def entry(place: tuple[int, ...]) -> Form:
        if kind == "diagonal":
            return algebra.form(term.parts[0][place[0]]) if place[0] == place[1] else {}
        if kind == "entries":
            row = item(term, number(place[0]))
            return algebra.form(row[place[1]] if place[1:] else row)
        return algebra.scalar(term[tuple(sorted(place)) if symmetric else place])

    places = itertools.product(*map(range, lengths))
    return normal_form.total(placed(algebra, entry(place), place, term.shape) for place in places)
