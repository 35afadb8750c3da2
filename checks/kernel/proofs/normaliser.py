"""The one concrete algebra: which module treats each recursion that `Algebra` declares."""

from __future__ import annotations

from lemmata.theorems import Term

from . import definedness, operation_forms, scalars, sizes, truth_forms, words
from .algebra import Algebra
from .given import hypotheses
from .knowledge import Knowledge


class Normaliser(Algebra):
    _form_of = operation_forms.form_of
    _formula_of = truth_forms.formula_of
    _conditions_of = definedness.conditions_of
    _need_sound_shapes = sizes.need_sound_shapes
    _reduced = words.reduced
    _oriented = words.orient
    _power = scalars.power

    root: Normaliser
    _hypotheses: Knowledge | None = None

    def follows_from_hypotheses(self, condition: Term, /) -> bool:
        root = self.root
        if root._hypotheses is None:
            # A hypothesis whose own sizes need another one is refused meanwhile, and so left out.
            root._hypotheses = Knowledge(root, ())
            root._hypotheses = Knowledge(root, hypotheses(root))
        return root._hypotheses.shows(condition)
