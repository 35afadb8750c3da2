"""Products of matrices and vectors: rewriting, entries, inner products and traces."""

from __future__ import annotations

import itertools
from functools import partial

from lemmata.theorems import Over, Term, apply, bare, is_apply, number, substitute, walk

from . import blocks, normal_form
from .algebra import Algebra, Rewriting
from .form_to_term import Shape, array_of, position, scalar_of, to_term
from .normal_form import POSITIVE, Atom, Form, Letter, Word, flipped, is_vector, word_order
from .refusals import RefusalError
from .syntax import over


def _is_circular(atom: Atom, value: Form) -> bool:
    """Whether an array or an integer is inside an atom of its value, where it would be replaced without end."""
    others = {*normal_form.scalars_in(value), *(other for _, word in value for other, _ in word)} - {atom}
    return bool(atom.term.shape or atom.whole) and atom.term in walk(*(other.term for other in others))


def orient(algebra: Algebra, equation: Term) -> Rewriting:
    """A lone atom on the left is replaced by the right side. Otherwise the longest word is solved for."""
    if not is_apply(bare(equation), "eq"):
        raise RefusalError(f"`{equation}` is not an equation")
    left, right = operand_forms(algebra, bare(equation))
    atom = _defined_atom(left, right)
    if atom is not None and not _is_circular(atom, right):
        return {atom: right}, {}
    is_between_vectors = len(bare(equation).parts[0].shape) == 1
    return {}, _rules(algebra, normal_form.minus(left, right), is_between_vectors)


def _defined_atom(left: Form, right: Form) -> Atom | None:
    """The atom that is all of the left side: a scalar equal to a scalar, or an array of no special kind."""
    if list(left.values()) != [1]:
        return None
    match next(iter(left)):
        case ((atom, 1),), () if not any(word for _, word in right):
            return atom
        case (), ((atom, False),) if not atom.kind:
            return atom
    return None


def _rules(algebra: Algebra, zero: Form, is_between_vectors: bool) -> dict[Word, Form]:
    """From c·w + rest = 0, where w is the greatest word, the rule w → -rest/c and its transpose.

    The coefficient c must be one monomial that is not 0: each of its atoms is positive or is a denominator.
    """
    lead = max((word for _, word in zero), key=word_order, default=())
    leading = [(monomial, c) for (monomial, word), c in zero.items() if word == lead]
    if not lead or len(leading) > 1:
        return {}
    ((monomial, coefficient),) = leading
    if not all(e < 0 or atom.signs == POSITIVE for atom, e in monomial):
        return {}
    rest = {part: c for part, c in zero.items() if part[1] != lead}
    rules = {lead: algebra.times({(normal_form.inverted(monomial), ()): -1 / coefficient}, rest)}
    transpose = {(m, flipped(word)): c for (m, word), c in rules[lead].items()}
    # A row cannot be written as an equation of its own. A matrix can, and must be if this would not terminate.
    if is_between_vectors or all(word_order(word) < word_order(flipped(lead)) for _, word in transpose):
        rules.setdefault(flipped(lead), transpose)
    return rules


def operand_forms(algebra: Algebra, term: Term) -> list[Form]:
    """The forms of the operands, with a scalar beside a vector standing for every entry."""
    vector = next((part for part in term.parts if len(part.shape) == 1), None)
    return [
        algebra.form(part) if part.shape or vector is None else algebra.form(part * apply("ones", *vector.shape))
        for part in term.parts
    ]


def spliced(algebra: Algebra, left: Word, middle: Form, right: Word) -> Form:
    """The product left @ middle @ right."""
    return algebra.mapped(middle, lambda word: algebra.word(left + word + right))


def reduced(algebra: Algebra, word: Word) -> Form:
    """One level of `Algebra.word`: the rules, then neighbours that join, then a row and a column as a scalar."""
    if (shorter := algebra.rewritten(word)).keys() != {((), word)}:
        return algebra.mapped(shorter, algebra.word)
    for place, (left, right) in enumerate(itertools.pairwise(word)):
        if (joined := _joined(algebra, left, right)) is not None:
            return spliced(algebra, word[:place], joined, word[place + 2 :])
        if (joined := _joined(algebra, *flipped((left, right)))) is not None:
            return spliced(algebra, word[:place], algebra.transposed(joined), word[place + 2 :])
    vectors = [place for place, letter in enumerate(word) if is_vector(letter)]
    for row, column in itertools.pairwise(vectors):
        if word[row][1]:
            inner = _inner_product(algebra, word[row : column + 1])
            return spliced(algebra, word[:row], inner, word[column + 1 :])
    return normal_form.single((), word)


def item(array: Term, index: Term) -> Term:
    """Of the array in an atom of the kind `entries`."""
    return substitute(array.body, {array.index.name: index}) if isinstance(array, Over) else number(1)


def _joined(algebra: Algebra, left: Letter, right: Letter) -> Form | None:
    """The product of two neighbours, if it is simpler.

    With basis vectors e: e_i.T @ e_j is 1 if i = j and else 0; e_i.T @ [f(j) for j] = f(i); and
    e_i.T @ diag(v) = v[i]·e_i.T. Entry by entry, diag(u) @ diag(v) = diag(u·v) and diag(u) @ v = u·v.
    """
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


def _smaller(algebra: Algebra, word: Word, spelling: Word) -> Form | None:
    """Another spelling of the same number, if the rules take it to words that are all less than this one."""
    form = algebra.rewritten(spelling)
    return form if all(word_order(other) < word_order(word) for _, other in form) else None


def _inner_product(algebra: Algebra, word: Word) -> Form:
    """A row, any matrices, and a column. Unless it is a sum over a range, it is one atom with its transpose."""
    sums = [place for place, (atom, _) in enumerate(word) if atom.kind == "sum"]
    if len(sums) == 1:
        # x @ (Σ M(j)) @ y = Σ x @ M(j) @ y
        (place,) = sums
        loop, is_transposed = word[place][0].term, word[place][1]
        index = algebra.context.index(scalar_of(word).free)
        factor = algebra.form(substitute(loop.body, {loop.index.name: index}))
        if is_transposed:
            factor = algebra.transposed(factor)
        summand = spliced(algebra, word[:place], factor, word[place + 1 :])
        return algebra.form(over("sum", index, loop.stop, to_term(summand)))
    for spelling in (word, flipped(word)):
        if _starts_with_entries(spelling):
            # [f(j) for j] @ y = Σ f(j)·y[j]
            row, index = spelling[0][0].term, algebra.context.index(scalar_of(word).free)
            body = item(row, index) * array_of(spelling[1:], row.shape)[index]
            return algebra.form(over("sum", index, row.shape[0], body))
    if len(word) == 3 and word[1][0].kind == "diagonal":
        # x @ diag(d) @ y = Σ x[j]·d[j]·y[j]
        index = algebra.context.index(scalar_of(word).free)
        x, d, y = word[0][0].term, word[1][0].term.parts[0], word[2][0].term
        return algebra.form(over("sum", index, x.shape[0], x[index] * d[index] * y[index]))
    if (smaller := _smaller(algebra, word, flipped(word))) is not None:
        return algebra.mapped(smaller, algebra.word)
    return algebra.of_atom(algebra.context.atom(scalar_of(word), kind="word", word=word))


def _starts_with_entries(word: Word) -> bool:
    """Whether an inner product is to be summed over the entries of its row.

    ones @ y is not, unless y too is given entry by entry, since it is itself the form of Σ y[j].
    """
    first, last = word[0][0], word[-1][0]
    if first.kind != "entries":
        return False
    if is_apply(first.term, "ones"):
        return len(word) == 2 and last.kind == "entries"
    return len(word) == 2 or last.kind not in ("entries", "basis")


def trace(algebra: Algebra, word: Word, size: Term) -> Form:
    """The trace is invariant under rotation and transposition, so the least such spelling names the atom."""
    if not word:
        return algebra.form(size)
    if (row := next((p for p, letter in enumerate(word) if is_vector(letter) and letter[1]), None)) is not None:
        return algebra.word(word[row:] + word[:row])
    if len(word) == 1 and word[0][0].kind in ("diagonal", "sum", "entries"):
        index = algebra.context.index(word[0][0].term.free)
        return algebra.form(over("sum", index, size, word[0][0].term[index, index]))
    # Each rotation is a matrix of its own size, which matters if it reduces to the identity.
    for spelling in sorted((w[p:] + w[:p] for w in (word, flipped(word)) for p in range(len(w))), key=word_order):
        if (smaller := _smaller(algebra, word, spelling)) is not None:
            first, is_transposed = spelling[0]
            rows = first.term.shape[1 if is_transposed else 0]
            return algebra.mapped(smaller, partial(trace, algebra, size=rows))
    return algebra.of_atom(algebra.context.atom(apply("trace", array_of(word, (size, size))), kind="trace", word=word))


def basis(algebra: Algebra, size: Term, index: Term) -> Form:
    """The basis vector eye(size)[index]."""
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
