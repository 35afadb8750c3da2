"""The part of the kernel that checks proofs for every size, step and value."""

from . import analysis, laws, normal_form, scalars, words
from .algebra import Algebra
from .certificate import LISTS, MOST_ENTRIES, Proof, check_proof, partial_cases, specialised
from .checker import Kernel
from .definedness import is_total
from .form_to_term import array_of, position, rational, summed, to_term
from .formulas import FALSE, TRUE, Formula, atoms_in, pieces, thawed
from .function_rules import OPTIMAL, of_class, of_mean, of_optimum
from .given import hypotheses
from .knowledge import Knowledge
from .normal_form import (
    NEGATIVE,
    NONNEGATIVE,
    NONZERO,
    POSITIVE,
    UNIT,
    Atom,
    Form,
    Monomial,
    Word,
    flipped,
    is_vector,
    word_order,
)
from .operation_forms import normalised_function
from .refusals import GaveUpError, RefusalError, SpentError
from .rules import added_up, as_loop, cases_of
from .steps import Fact, Lemma, Step
from .syntax import defined, entry, equal, from_zero, is_entrywise, over
