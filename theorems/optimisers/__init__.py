"""Optimisers as recurrences, for the catalogue, the experiments and users' own claims.

Each takes a gradient, a start and a step size, and returns the iterates, followed by any other sequences that it
keeps. Steps count from 0: x[t+1] comes from the gradient at x[t], which a sum or an average at t+1 includes.

A gradient is `lambda x: ...`, `lambda x, t: ...`, a function variable, or a per-step input of functions or vectors.
A step size is a number, `lambda t: ...`, or a sequence. `onto` is a set, or a projection `lambda y: ...`.
"""

from .adaptive import (
    adadelta,
    adagrad,
    adam,
    full_matrix_adagrad,
    rmsprop,
    standard_adagrad,
    stochastic_adagrad,
    windowed_variant,
)
from .gradients import batch_gradient, least_squares_gradient, row_gradient, sampled_gradient
from .inputs import Gradient
from .plain import (
    gradient_descent,
    minibatch_descent,
    momentum,
    online_descent,
    preconditioned_descent,
    sgd,
    subgradient_descent,
)

__all__ = [
    "Gradient",
    "adadelta",
    "adagrad",
    "adam",
    "batch_gradient",
    "full_matrix_adagrad",
    "gradient_descent",
    "least_squares_gradient",
    "minibatch_descent",
    "momentum",
    "online_descent",
    "preconditioned_descent",
    "rmsprop",
    "row_gradient",
    "sampled_gradient",
    "sgd",
    "standard_adagrad",
    "stochastic_adagrad",
    "subgradient_descent",
    "windowed_variant",
]
