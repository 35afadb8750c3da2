"""The part of the kernel that checks proofs for every size, step and value."""

from . import analysis, laws, normal_form, scalars, words
from .algebra import Algebra, SpentError
from .certificate import LISTS, MOST_ENTRIES, Proof
from .definedness import conditions, defined, equal, is_total
from .form_to_term import array_of, position, rational, spell, summed
from .formulas import FALSE, TRUE, Formula, atoms_in, formula, pieces, thawed
from .function_rules import OPTIMAL, of_class, of_mean, of_optimum
from .knowledge import Knowledge, content_of
from .normal_form import (
    NEGATIVE,
    NONNEGATIVE,
    NONZERO,
    POSITIVE,
    UNIT,
    Atom,
    Form,
    Monomial,
    RefusalError,
    Word,
    flipped,
    is_vector,
    word_order,
)
from .operation_forms import entry, is_entrywise, tidy_function
from .rules import added_up, as_loop, cases_of, hypotheses
from .steps import Fact, Kernel, Lemma, Step
from .sum_forms import from_zero, over
