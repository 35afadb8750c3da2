"""The terms that are passed to a user's function, which stand for many values and so are no keys of a dict."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import Any, cast

from ..core.errors import ClaimError
from ..core.protocols import is_users
from ..core.substitution import bind, fresh_index
from ..core.terms import Recurrence, Term, Variable, as_term, placeholder_class, walk


def _guarded_hash(term: Term) -> int:
    if not term.shape and is_users(sys._getframemodulename(1)):
        raise ClaimError(
            f"`{term}` stands for many values at once, so Python cannot look it up in a dict or a set",
            "Write lm.array([a, b, c])[j] for a table, or lm.ifelse(lm.eq(j, 0), a, b).",
        )
    return object.__hash__(term)


_guarded_classes: dict[type[Term], type[Term]] = {}


@placeholder_class.provide
def _guarded(cls: type[Term]) -> type[Term]:
    """The class of terms that hold a placeholder. Only they pay for a hash that is written in Python."""
    if cls.has_placeholder:
        return cls
    if cls not in _guarded_classes:
        # A sibling that passes for `cls`: Python asks a subclass first, which would turn `a > j` into `j < a`.
        members = {"__hash__": _guarded_hash, "has_placeholder": True, "func": cls, "__class__": cls}
        _guarded_classes[cls] = type(cls.__name__, cls.__bases__, {**vars(cls), **members})
    return _guarded_classes[cls]


def placeholder[T: Term](term: T) -> T:
    """A copy to pass to a user's function, in which `j in {0, 1}` must not come out as False."""
    return cast(T, _guarded(type(term))(*term.args))


def loop(op: str, hint: str, start: Term, stop: Term, body_at: Callable[[Term], Any]) -> Term:
    """As `over`, for a body that a user's function builds."""
    index = placeholder(fresh_index(hint))
    body = as_term(body_at(index))
    refuse_sequences_of(index, body)
    return bind(op, hint, index, start, stop, body)


def refuse_sequences_of(index: Variable, body: Term) -> None:
    """A claim defines each sequence once, outside every range. There the index would be read as another name."""
    for node in walk(body):
        if isinstance(node, Recurrence) and index.name in node.free:
            raise ClaimError(
                f"the index `{index}` is used outside its range or sequence, in the definition of `{node.name}`",
                "Define one sequence for each value, in a Python loop, or one sequence of vectors.",
            )
