"""The part of the kernel that checks proofs for every size, step and value.

A module imports only from those that are listed before it:

    data           refusals, normal_form, form_to_term, formulas, steps
    recursion      context, algebra, syntax, variables
    normal forms   scalars, blocks, words, sum_forms, matrix_forms, operation_forms, sizes, definedness, truth_forms
    sign rules     knowledge, given, normaliser
    inference      step_check, laws, smt, analysis, function_rules, rules
    checking       checker, certificate

Provers take from here the checker, the normal forms that it computes, and the terms that its rules expect.
"""

from . import laws, normal_form
from .algebra import Algebra
from .analysis import derivative, monotone_bound, rate_bound
from .certificate import LISTS, MOST_ENTRIES, Proof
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
from .refusals import GaveUpError, RefusalError
from .rules import added_up, as_loop, cases_of
from .scalars import factorised, reciprocal
from .steps import Fact, Lemma, Step
from .syntax import defined, entry, equal, from_zero, is_entrywise, over
from .words import operand_forms, orient
