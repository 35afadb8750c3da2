"""Reverse-mode differentiation of numpy code, so that the one evaluator also gives gradients."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from lemmata.theorems import OPERATIONS, SCALAR_FUNCTIONS, Need, Numbers, constant, formula_term, is_apply

from ..evaluation.truth import Array

# Maps the gradient of a result to that of one operand.
Pullback = Callable[[Array], Array]


def untraced(x: Any) -> Any:
    return x.data if isinstance(x, Traced) else x


def traced(data: Array, operands: Sequence[Any], pullbacks: Sequence[Pullback]) -> Any:
    inputs = [pair for pair in zip(operands, pullbacks, strict=True) if isinstance(pair[0], Traced)]
    return Traced(data, inputs[0][0].tape, inputs) if inputs else data


def _summed_to(gradient: Array, shape: tuple[int, ...]) -> Array:
    """Undoes broadcasting."""
    if gradient.shape == shape:
        return gradient
    if gradient.ndim > len(shape):
        gradient = gradient.sum(axis=tuple(range(gradient.ndim - len(shape))))
    gradient = np.broadcast_to(gradient, np.broadcast_shapes(gradient.shape, shape))
    spread = tuple(axis for axis, length in enumerate(shape) if length == 1 != gradient.shape[axis])
    return gradient.sum(axis=spread, keepdims=True) if spread else gradient


def _finite(x: Array) -> Array:
    return np.where(np.isfinite(x), x, 0.0)


_FLOATS = Numbers(float, lambda x, n: x * x if n == 2 else x ** float(n), lambda function: getattr(np, function.numpy))


def _chain_rule(op: str) -> Callable[..., Array]:
    """g·f′(x), with the derivative in the record of a scalar function."""
    derivative = formula_term(SCALAR_FUNCTIONS[op].derivative)
    if is_apply(derivative, "div") and constant(derivative.parts[0]) == 1:
        # An infinite slope at the edge of the domain, as of a root at 0, stays large where `_pull` would drop it.
        offset = 1e-300 if (0, Need.NONNEGATIVE) in OPERATIONS[op].domain else 0.0
        divisor = _FLOATS.compiled(derivative.parts[1], op)
        return lambda g, z, x: g / (divisor(x, z) + offset)
    slope = _FLOATS.compiled(derivative, op)
    return lambda g, z, x: g * slope(x, z)


_LESSER = (lambda g, z, x, y: g * (z == x), lambda g, z, x, y: g * (z != x))
# For each operand, its gradient from that of the result z. Any other ufunc is locally constant.
_SLOPES: dict[Any, tuple[Callable[..., Array], ...]] = {
    np.add: (lambda g, z, x, y: g, lambda g, z, x, y: g),
    np.subtract: (lambda g, z, x, y: g, lambda g, z, x, y: -g),
    np.multiply: (lambda g, z, x, y: g * y, lambda g, z, x, y: g * x),
    np.divide: (lambda g, z, x, y: g / y, lambda g, z, x, y: -g * z / y),
    np.power: (lambda g, z, x, y: g * _finite(y * x ** (y - 1)), lambda g, z, x, y: g * _finite(z * np.log(x))),
    np.negative: (lambda g, z, x: -g,),
    np.absolute: (lambda g, z, x: g * np.sign(x),),
    **{getattr(np, f.numpy): (_chain_rule(op),) for op, f in SCALAR_FUNCTIONS.items() if f.derivative},
    **dict.fromkeys((np.minimum, np.fmin, np.maximum), _LESSER),
}


class Traced(NDArrayOperatorsMixin):
    """An array that remembers how it was computed. `tape` lists such arrays in the order they were made."""

    __slots__ = ("data", "gradient", "inputs", "tape")

    def __init__(self, data: Array, tape: list[Traced], inputs: Sequence[tuple[Traced, Pullback]] = ()) -> None:
        self.data, self.tape, self.inputs = data, tape, inputs
        self.gradient: Array | None = None
        tape.append(self)

    def backward(self) -> None:
        """Sets `gradient` on the arrays with no inputs, to that of the sum of this one. It ends the tape."""
        self.gradient = np.ones(self.shape)
        while self.tape:
            result = self.tape.pop()
            if result.gradient is not None and result.inputs:
                for operand, pullback in result.inputs:
                    part = _summed_to(pullback(result.gradient), operand.data.shape)
                    operand.gradient = part if operand.gradient is None else operand.gradient + part
                result.gradient = None
            result.inputs = ()

    shape = property(lambda self: self.data.shape)
    ndim = property(lambda self: self.data.ndim)
    size = property(lambda self: self.data.size)
    dtype = property(lambda self: self.data.dtype)

    def __len__(self) -> int:
        return len(self.data)

    def __array__(self, dtype: Any = None, copy: Any = None) -> Array:
        return np.asarray(self.data, dtype)

    def __array_ufunc__(self, ufunc: Any, method: str, *operands: Any, **options: Any) -> Any:
        plain = [x.data if type(x) is Traced else x for x in operands]
        result = getattr(ufunc, method)(*plain, **options)
        if (slopes := _SLOPES.get(ufunc)) is None:
            return result
        inputs = [
            (x, partial(_pull, slope, result, plain))
            for x, slope in zip(operands, slopes, strict=True)
            if type(x) is Traced
        ]
        return Traced(result, self.tape, inputs)

    def __array_function__(self, function: Any, types: Any, arguments: Any, options: Any) -> Any:
        if function in _FUNCTIONS:
            return _FUNCTIONS[function](*arguments, **options)
        return function(*map(untraced, arguments), **options)

    def _derived(self, data: Array, pullback: Pullback) -> Traced:
        return Traced(data, self.tape, [(self, pullback)])

    def __getitem__(self, key: Any) -> Traced:
        def pullback(g: Array) -> Array:
            whole = np.zeros(self.shape)
            if any(isinstance(part, np.ndarray) for part in (key if isinstance(key, tuple) else (key,))):
                np.add.at(whole, key, g)  # an entry may be taken more than once
            else:
                whole[key] = g
            return whole

        return self._derived(self.data[key], pullback)

    def reshape(self, *shape: int) -> Traced:
        return self._derived(self.data.reshape(*shape), lambda g: g.reshape(self.shape))

    def swapaxes(self, first: int, second: int) -> Traced:
        return self._derived(self.data.swapaxes(first, second), lambda g: g.swapaxes(first, second))

    def sum(self, axis: Any) -> Traced:
        return self._derived(self.data.sum(axis=axis), lambda g: np.expand_dims(g, axis))

    def cumsum(self, axis: int) -> Traced:
        return self._derived(self.data.cumsum(axis=axis), lambda g: np.flip(np.flip(g, axis).cumsum(axis=axis), axis))

    def prod(self, axis: int) -> Traced:
        result = self.data.prod(axis=axis)
        return self._derived(result, lambda g: _finite(np.expand_dims(g * result, axis) / self.data))

    def min(self, axis: Any, initial: float = np.inf) -> Traced:
        result = self.data.min(axis=axis, initial=initial)
        return self._derived(result, lambda g: np.expand_dims(g, axis) * (self.data == np.expand_dims(result, axis)))

    def max(self, axis: Any) -> Any:
        return -(-self).min(axis)


def _pull(slope: Callable[..., Array], result: Array, operands: list[Array], g: Array) -> Array:
    part = slope(g, result, *operands)
    # An entry that a later `where` drops may have no value, and 0 times its NaN would spoil the rest.
    return part if part is g or np.isfinite(part.sum()) else _finite(part)


def _where(condition: Array, x: Any, y: Any) -> Any:
    result = np.where(condition, untraced(x), untraced(y))
    return traced(result, (x, y), (lambda g: np.where(condition, g, 0.0), lambda g: np.where(condition, 0.0, g)))


def _concatenate(arrays: Sequence[Any], axis: int = 0) -> Any:
    ends = np.cumsum([0, *(x.shape[axis] for x in arrays)])
    pullbacks = [partial(np.take, indices=np.arange(*ends[i : i + 2]), axis=axis) for i in range(len(arrays))]
    return traced(np.concatenate([*map(untraced, arrays)], axis=axis), arrays, pullbacks)


def _sort(x: Traced, axis: int) -> Any:
    back = np.argsort(np.argsort(x.data, axis=axis), axis=axis)
    return traced(np.sort(x.data, axis=axis), [x], [lambda g: np.take_along_axis(g, back, axis)])


_FUNCTIONS: dict[Any, Callable[..., Any]] = {
    np.where: _where,
    np.concatenate: _concatenate,
    np.stack: lambda arrays: _concatenate([x[None] for x in arrays]),
    np.broadcast_to: lambda x, shape: traced(np.broadcast_to(x.data, shape), [x], [lambda g: g]),
    np.sort: _sort,
}
