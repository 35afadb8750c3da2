"""Families of explicit functions, in the claim language. A class names those that lie in it.

A member is φ(x - centre) + tilt @ (x - centre) + level, where φ(0) = 0. Parameters are clamped, so every value is a
member. The kernel trusts the formulas.
"""

from __future__ import annotations

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Family:
    """`value` and `gradient` are those of φ at u, and `proximal` is its proximal point of u with step h.

    `bend(a)` is a curvature of the class: the share a of the way from the least to the greatest, or a above the
    least if there is no greatest. `m` is the least that is not negative, and `steep(a)` is a times the greatest slope.

    φ(u) >= sum(minorant*u**2)/2 for every u. Only a family with a `minorant` of its own can fall below φ(0).
    """

    title: str
    parameters: dict[str, str]  # their sorts: scalars or vectors
    lets: dict[str, str]
    value: str
    gradient: str
    proximal: str = ""
    slopes: str = ""  # bounds the size of each entry of the gradient, where m is 0
    kinked: bool = False
    concave: bool = False  # it needs a class that allows negative curvature
    member: str = field(default="", kw_only=True)  # of a set, when u is in it
    minorant: str = field(default="m", kw_only=True)
    # Of a set: where this has no negative entry, sum(Q*u**2)/2 >= tilt @ u at each of its points.
    leeway: str = field(default="", kw_only=True)

    @property
    def can_fall(self) -> bool:
        return self.minorant != "m"


_HINGES = "(q*{0}**2 + (p - q)*min({0} - a, 0)**2 + (r - q)*max({0} - b, 0)**2)/2"
_SHIFTED = "(u + h*z)"

FAMILIES = {
    "quadratic": Family(
        "a quadratic",
        {"curvature": "vector"},
        {"q": "bend(curvature)"},
        "sum(q*u**2)/2",
        "q*u",
        "u/(1 + h*q)",
        minorant="q",
    ),
    "linear": Family("as flat as its class allows", {}, {}, "m*(u @ u)/2", "m*u", "u/(1 + h*m)", "0*u"),
    "huber": Family(
        "a Huber function",
        {"curvature": "nonnegative", "width": "nonnegative"},
        {"q": "max(bend(curvature), m) - m", "w": "abs(width)"},
        "sum(q*min(abs(u), w)*(abs(u) - min(abs(u), w)/2) + m*u**2/2)",
        "q*min(max(u, -w), w) + m*u",
        "(u - h*q*min(max(u/(1 + h*(q + m)), -w), w))/(1 + h*m)",
        "q*w + 0*u",
    ),
    "vee": Family(
        "piecewise linear, with a kink",
        {"right": "vector", "left": "vector", "kink": "vector"},
        {"a": "steep(right)", "b": "steep(left)", "z": "min(max(kink, -1), 1)"},
        "sum(max(a*u, -b*u) + m*u**2/2)",
        "where(u > 0, a, where(u < 0, -b, max(z, 0)*a + min(z, 0)*b)) + m*u",
        "(u - min(max(u, -h*b), h*a))/(1 + h*m)",
        "max(a, b)",
        kinked=True,
    ),
    "creases": Family(
        "piecewise linear, with two creases",
        {"first": "vector", "second": "vector"},
        {"a": "steep(1)*first", "b": "steep(1)*second"},
        "abs(a @ u) + abs(b @ u) + m*(u @ u)/2",
        "sign(a @ u)*a + sign(b @ u)*b + m*u",
        slopes="abs(a) + abs(b)",
        kinked=True,
    ),
    "piecewise": Family(
        "piecewise quadratic",
        {"knot": "vector", "gap": "vector", "left": "vector", "middle": "vector", "right": "vector"},
        {
            **{"a": "knot", "b": "knot + abs(gap)", "p": "bend(left)", "q": "bend(middle)", "r": "bend(right)"},
            "z": "(p - q)*min(-a, 0) + (r - q)*max(-b, 0)",
        },
        f"sum({_HINGES.format('u')} - z*u - ((p - q)*min(-a, 0)**2 + (r - q)*max(-b, 0)**2)/2)",
        "q*u + (p - q)*min(u - a, 0) + (r - q)*max(u - b, 0) - z",
        f"min(max({_SHIFTED}/(1 + h*q), a), b) + min({_SHIFTED} - a*(1 + h*q), 0)/(1 + h*p)"
        f" + max({_SHIFTED} - b*(1 + h*q), 0)/(1 + h*r)",
        minorant="min(p, q, r)",
    ),
    "ridge": Family(
        "a quadratic that bends along one direction",
        {"direction": "vector", "curvature": "nonnegative"},
        {"a": "direction", "q": "(max(bend(curvature), m) - m)/max(direction @ direction, 1)"},
        "(q*(a @ u)**2 + m*(u @ u))/2",
        "q*(a @ u)*a + m*u",
        "(u - h*q*(a @ u)/(1 + h*(m + q*(a @ a)))*a)/(1 + h*m)",
    ),
    "well": Family(
        "a well in a plateau",
        {"width": "nonnegative"},
        {"q": "min(high, -low)", "w": "abs(width)"},
        "sum(q*(min(abs(u), w)**2 + w**2 - min(max(2*w - abs(u), 0), w)**2))/2",
        "q*(2*min(max(u, -w), w) - min(max(u, -2*w), 2*w))",
        concave=True,
    ),
    # The tilt of a set is not added to it. It is a normal at the centre, which puts the centre on that side.
    "box": Family(
        "the indicator of a box",
        {"below": "vector", "above": "vector"},
        {"a": "where(tilt < 0, 0, -abs(below))", "b": "where(tilt > 0, 0, abs(above))"},
        "0",
        "",
        "min(max(u, a), b)",
        member="a <= u <= b",
        # In each coordinate, -tilt*u = abs(tilt*u) and abs(u) <= b - a.
        leeway="Q*(b - a) + 2*abs(tilt)",
    ),
}
