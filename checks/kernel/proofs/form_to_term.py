"""Writes a form as a term again. Where the term that it came from is defined, this one has the same value.

Normalisation relies on this, since an atom such as exp(p) is named by the term for the normal form of p.
"""

from __future__ import annotations

from functools import reduce

from flint import fmpq

from lemmata.theorems import Term, apply, is_apply, number

from .normal_form import Form, Letter, Monomial, Word, flipped, in_order, is_vector

Shape = tuple[Term, ...]


def rational(value: fmpq) -> Term:
    top = number(int(value.p))
    return top if value.q == 1 else apply("div", top, number(int(value.q)))


def text_order(term: Term) -> tuple[int, str]:
    """Picks one of several terms that would serve equally, such as M and M.T in a determinant."""
    text = str(term)
    return len(text), text


def _letter(letter: Letter) -> Term:
    return letter[0].term.T if letter[1] and not is_vector(letter) else letter[0].term


def _chain(word: Word) -> Term:
    product: Term = reduce(Term.__matmul__, map(_letter, word))
    return product


def position(letter: Letter) -> Term:
    """The i of the basis vector eye(n)[i]."""
    return letter[0].term.parts[1]


def _column(word: Word) -> Term:
    """A word that ends in a column. A matrix times a basis vector is written as a row or a column of it."""
    if len(word) > 1 and word[-1][0].kind == "basis":
        matrix, transposed = word[-2]
        last = matrix.term[position(word[-1])] if transposed else matrix.term[:, position(word[-1])]
        return _chain(word[:-2]) @ last if word[:-2] else last
    return _chain(word)


def array_of(word: Word, shape: Shape) -> Term:
    """A word as a vector or a matrix. A column followed by a row is an outer product."""
    if not word:
        return apply("eye", shape[0])
    if len(shape) == 1:
        return _column(word)
    cut = next((place + 1 for place, letter in enumerate(word) if is_vector(letter)), None)
    return _chain(word) if cut is None else apply("outer", _column(word[:cut]), _column(flipped(word[cut:])))


def scalar_of(word: Word) -> Term:
    """A row, any matrices, and a column."""
    first, last = word[0][0], word[-1][0]
    if first.kind == last.kind == "basis":
        return _chain(word[1:-1])[position(word[0]), position(word[-1])]
    for end, rest in ((word[0], word[1:]), (word[-1], flipped(word[:-1]))):
        if end[0].kind == "basis":
            return _column(rest)[position(end)]
    if word == flipped(word) and len(word) % 2 == 0:
        return apply("pow", apply("norm", _column(word[len(word) // 2 :])), 2)
    for atom, rest in ((first, word[1:]), (last, flipped(word[:-1]))):
        if is_apply(atom.term, "ones"):
            return apply("sum", _column(rest))
    return _chain(word)


def _summand(size: fmpq, monomial: Monomial, array: Term | None) -> Term:
    """A positive coefficient, a monomial and perhaps an array, as one fraction."""
    above: list[Term] = [] if size.p == 1 else [number(int(size.p))]
    below: list[Term] = [] if size.q == 1 else [number(int(size.q))]
    for atom, exponent in sorted(monomial, key=lambda factor: factor[0].key):
        power = atom.term if abs(exponent) == 1 else atom.term ** abs(exponent)
        (above if exponent > 0 else below).append(power)
    if array is not None:
        above.append(array)
    top: Term = reduce(Term.__mul__, above) if above else number(1)
    return top / reduce(Term.__mul__, below) if below else top


def summed(terms: list[Term]) -> Term:
    """The sum of some terms, with a + -b as a - b. It is bracketed in runs, since a term may nest only so deeply."""
    if len(terms) > 40:
        return summed([summed(terms[start : start + 40]) for start in range(0, len(terms), 40)])
    return reduce(lambda a, b: a - b.parts[0] if is_apply(b, "neg") else a + b, terms) if terms else number(0)


def to_term(form: Form, shape: Shape = ()) -> Term:
    """The term of this shape for a form, with its positive summands first."""
    if not form and shape:
        return apply("zeros", *shape)
    terms = []
    for monomial, word in sorted(in_order(form), key=lambda part: form[part] < 0):
        coefficient = form[monomial, word]
        term = _summand(abs(coefficient), monomial, array_of(word, shape) if shape else None)
        terms.append(term if coefficient > 0 else -term)
    return summed(terms)
