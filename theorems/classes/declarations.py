"""The classes of functions. The kernel trusts each declaration, and assumes nothing that it does not state."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import KW_ONLY, dataclass, field
from functools import cached_property

from .families import FAMILIES
from .oracles import FIRST_ORDER, Oracle

POINT_NAMES = FIRST_ORDER.names("x") | FIRST_ORDER.names("y")
FLOOR = "the descent to the minimum"  # the title of `FunctionClass.floor`


def names_in(text: str) -> set[str]:
    """The words of a formula, but for those that are called, such as `norm`."""
    return set(re.findall(r"\b[^\W\d]\w*\b(?!\()", text))


@dataclass(frozen=True)
class FunctionClass:
    """A class of maps on a Euclidean space. Its texts are in the claim language, over its `parameters`.

    What holds of every member, on which proofs rest:

    - `needs`: conditions on the parameters.
    - `pairs`: inequalities at any two points x and y, over the names of the `oracle`.
    - `is_convex`: it is convex and finite. Its vector is a subgradient, and every subgradient meets the inequalities.
    - `is_indicator`: in place of being finite, it is 0 on a closed set that is not empty, and undefined elsewhere.
    - `strong_convexity`: a parameter μ such that f - μ‖x‖²/2 is convex.
    - `smoothness`: a parameter L such that it is differentiable, with an L-Lipschitz gradient. That is its vector.
    - `slope`: a parameter that bounds the norm of its vector.

    Which maps are members, on which counterexamples rest:

    - `families`: those of these families, with any centre and level.
    - `tilts`: a member plus a linear function, if its slope stays within `slope`.
    - `interpolates`: for any finitely many rows that meet `inequalities`, one that passes through them.
    - `interpolates_minimum`: one of those is least at any row with vector 0 that meets `floor` against all the rows.

    No verdict rests on `wider`, the sort to try when this one is dropped as a hypothesis.
    """

    oracle: Oracle
    parameters: str = ""
    needs: tuple[str, ...] = ()
    pairs: Mapping[str, str] = field(default_factory=dict)
    _: KW_ONLY
    is_convex: bool = False
    is_indicator: bool = False
    strong_convexity: str = ""
    smoothness: str = ""
    slope: str = ""
    families: tuple[str, ...] = ()
    tilts: bool = False
    interpolates: bool = False
    interpolates_minimum: bool = False
    wider: str = ""

    def __post_init__(self) -> None:
        for fault in (*self._faults_of_names(), *self._faults_of_properties(), *self._faults_of_families()):
            raise ValueError(fault)

    def _faults_of_names(self) -> Iterator[str]:
        parameters = set(self.parameters.split())
        for name in parameters & POINT_NAMES.keys():
            yield f"a parameter cannot be called `{name}`"
        for name in names_in(" ".join(self.needs)) - parameters:
            yield f"`{name}` in `needs` is not a parameter"
        # A bound is pasted into formulas, where `2*M` would be squared as 2*M**2.
        for bound in {self.strong_convexity, self.smoothness, self.slope} - {"", *parameters}:
            yield f"the bound `{bound}` is not a parameter"
        for title, text in self.pairs.items():
            if title == FLOOR or self.inequalities[title] != text:
                yield f"the title `{title}` is that of an inequality which the properties give"
        known = {*parameters, *self.oracle.names("x"), *self.oracle.names("y")}
        for title, text in self.inequalities.items():
            for name in names_in(text) - known:
                yield f"`{name}` in {title} is neither a parameter nor an output of the oracle"

    def _faults_of_properties(self) -> Iterator[str]:
        for bound in filter(None, (self.strong_convexity, self.slope)):
            if f"{bound} >= 0" not in self.needs and f"{bound} > 0" not in self.needs:
                yield f"the bound `{bound}` needs `{bound} >= 0` or `{bound} > 0` in `needs`"
        if self.smoothness and f"{self.smoothness} > 0" not in self.needs:
            yield f"the smoothness needs `{self.smoothness} > 0` in `needs`"
        if (self.strong_convexity or self.is_indicator) and not self.is_convex:
            yield "a class of strongly convex functions or of indicators needs `is_convex`"
        if self.is_indicator and (self.strong_convexity or self.smoothness or self.slope):
            yield "an indicator has no bound on its curvature or its slope"
        if self.strong_convexity and self.slope:
            yield "a strongly convex function has no bound on its slope"
        if self.strong_convexity and self.smoothness:
            order = f"{self.strong_convexity} <= {self.smoothness}"
            if order not in self.needs and order.replace("<=", "<") not in self.needs:
                yield f"a smooth and strongly convex class needs `{order}` in `needs`"
        if (self.families or self.tilts) and not self.has_subgradients:
            yield "`families` and `tilts` are for a convex or a smooth class"
        if self.interpolates_minimum and not (self.interpolates and self.is_smooth):
            yield "`interpolates_minimum` is for a smooth class that `interpolates`"

    def _faults_of_families(self) -> Iterator[str]:
        for name in self.families:
            family = FAMILIES.get(name)
            if family is None:
                yield f"there is no family `{name}`"
            elif bool(family.member) != self.is_indicator:
                yield f"the family `{name}` and the class are not both of sets, or both of finite functions"
            elif family.kinked and self.is_smooth:
                yield f"the family `{name}` is not smooth"
            elif family.concave and self.is_convex:
                yield f"the family `{name}` is not convex"
            elif self.slope and not family.slopes:
                yield f"the family `{name}` has no bound on its slope"

    @property
    def is_smooth(self) -> bool:
        return bool(self.smoothness)

    @property
    def has_subgradients(self) -> bool:
        """Whether its vector is a subgradient of its value, so that a minimiser meets the optimality conditions."""
        return self.is_convex or self.is_smooth

    @property
    def has_kinks(self) -> bool:
        """Whether a point may have other subgradients than the one that `grad` chooses."""
        return self.is_convex and not self.is_smooth

    @property
    def low(self) -> str:
        """The least curvature, or nothing if there is no bound."""
        if self.is_convex:
            return self.strong_convexity or "0"
        return f"-{self.smoothness}" if self.is_smooth else ""

    @property
    def high(self) -> str:
        """The greatest curvature, or nothing if there is no bound."""
        return self.smoothness

    @property
    def floor(self) -> str:
        """What holds where y is a minimiser. A smooth function goes this far down in a gradient step from x."""
        return f"fy <= fx - norm(gx)**2/(2*{self.smoothness})" if self.is_smooth else "fy <= fx"

    @cached_property
    def inequalities(self) -> dict[str, str]:
        """The `pairs`, and those that define its other properties."""
        found, tangent = dict(self.pairs), "fy + gy @ (x - y)"
        if self.slope:
            found["the Lipschitz bound"] = f"norm(gy)**2 <= {self.slope}**2"
        if self.strong_convexity:
            found["strong convexity"] = f"fx >= {tangent} + {self.strong_convexity}/2*norm(x - y)**2"
        elif self.is_convex:
            found["convexity"] = f"fx >= {tangent}"
        elif self.is_smooth:
            found["the lower parabola"] = f"fx >= {tangent} - {self.smoothness}/2*norm(x - y)**2"
        if self.is_smooth:
            found["the descent lemma"] = f"fx <= {tangent} + {self.smoothness}/2*norm(x - y)**2"
        return found

    def is_pointwise(self, text: str) -> bool:
        """Whether an inequality is about only one of its two points."""
        return any(names_in(text).isdisjoint(self.oracle.names(point)) for point in "xy")


_SMOOTH = ("quadratic", "huber", "piecewise", "ridge", "linear")
_KINKED = ("vee", "creases")

# That these inequalities interpolate is due to Taylor, Hendrickx and Glineur, and the minimum to Drori and Shamir.
CLASSES = {
    "convex": FunctionClass(FIRST_ORDER, is_convex=True, families=_SMOOTH + _KINKED, tilts=True, interpolates=True),
    "strongly_convex": FunctionClass(
        FIRST_ORDER,
        "mu",
        ("mu >= 0",),
        is_convex=True,
        strong_convexity="mu",
        families=_SMOOTH + _KINKED,
        tilts=True,
        interpolates=True,
        wider="convex({d})",
    ),
    "lipschitz_convex": FunctionClass(
        FIRST_ORDER,
        "M",
        ("M >= 0",),
        is_convex=True,
        slope="M",
        families=("huber", "linear", *_KINKED),
        tilts=True,
        interpolates=True,
        wider="convex({d})",
    ),
    "smooth": FunctionClass(
        FIRST_ORDER,
        "L",
        ("L > 0",),
        {"interpolation": "fx >= fy + (gx + gy) @ (x - y)/2 + norm(gx - gy)**2/(4*L) - L/4*norm(x - y)**2"},
        smoothness="L",
        families=(*_SMOOTH, "well"),
        tilts=True,
        interpolates=True,
        interpolates_minimum=True,
    ),
    "smooth_convex": FunctionClass(
        FIRST_ORDER,
        "L",
        ("L > 0",),
        {"interpolation": "fx >= fy + gy @ (x - y) + norm(gx - gy)**2/(2*L)"},
        is_convex=True,
        smoothness="L",
        families=_SMOOTH,
        tilts=True,
        interpolates=True,
        wider="smooth({d}, {L})",
    ),
    "smooth_strongly_convex": FunctionClass(
        FIRST_ORDER,
        "mu L",
        ("mu >= 0", "L > 0", "mu <= L"),
        {"interpolation": "(L - mu)*(fx - fy - gy @ (x - y) - mu/2*norm(x - y)**2) >= norm(gx - gy - mu*(x - y))**2/2"},
        is_convex=True,
        strong_convexity="mu",
        smoothness="L",
        families=_SMOOTH,
        tilts=True,
        interpolates=True,
        wider="smooth_convex({d}, {L})",
    ),
    "indicator": FunctionClass(
        FIRST_ORDER, is_convex=True, is_indicator=True, families=("box",), tilts=True, interpolates=True
    ),
}
