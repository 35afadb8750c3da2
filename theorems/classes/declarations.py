"""The function classes. Each declares what its functions meet, and which functions it holds. The kernel trusts both."""

from __future__ import annotations

from dataclasses import KW_ONLY, dataclass


@dataclass(frozen=True)
class FunctionClass:
    """The texts are in the claim language, over the parameters. A bound is 0 or a name, perhaps with a minus sign.

    Every function of the class has a curvature between `low` and `high`, a slope of at most `slope`, and meets
    `pairs` at any two points x and y, with values fx and fy and subgradients gx and gy. Proofs rest on that. A
    counterexample needs the converse, that some function is in the class, and only these fields grant it:

    - `families`: the members of these families are in the class, with any centre and level.
    - `tilts`: adding a linear function keeps a function in the class, if its slope stays within `slope`.
    - `interpolates`: finitely many points that meet `inequalities` lie on a function of the class. So does the tangent
      at one of them, bent by `low` where that is positive. If the class is not convex, some such function is least at
      a point that meets `floor`.
    """

    parameters: str
    needs: tuple[str, ...]
    pairs: dict[str, str]
    _: KW_ONLY
    low: str
    high: str = ""
    slope: str = ""
    families: tuple[str, ...] = ()
    tilts: bool = False
    interpolates: bool = False

    def __post_init__(self) -> None:
        """Convexity is read from the spelling of `low`, so the sign of each bound must be known."""
        for name in {self.low.removeprefix("-"), self.high, self.slope} - {"", "0"}:
            if f"{name} >= 0" not in self.needs and f"{name} > 0" not in self.needs:
                raise ValueError(f"the bound `{name}` of a class needs `{name} >= 0` or `{name} > 0` in `needs`")
        if not self.low or not (self.is_convex or self.is_smooth):
            raise ValueError("a class needs a least curvature, and a greatest one too if it is not convex")

    @property
    def is_smooth(self) -> bool:
        return bool(self.high)

    @property
    def is_convex(self) -> bool:
        return not self.low.startswith("-")

    @property
    def floor(self) -> str:
        """What holds of a smooth function where y minimises it: it goes this far down from any x."""
        return f"fy <= fx - norm(gx)**2/(2*{self.high})"

    @property
    def inequalities(self) -> dict[str, str]:
        """With those that the curvature bounds give."""
        bend = "" if self.low == "0" else f" + {self.low}/2*norm(x - y)**2".replace("+ -", "- ")
        name = "convexity" if self.low == "0" else "strong convexity" if self.is_convex else "the lower parabola"
        above = {"the descent lemma": f"fx <= fy + gy @ (x - y) + {self.high}/2*norm(x - y)**2"}
        return self.pairs | {name: f"fx >= fy + gy @ (x - y){bend}"} | (above if self.is_smooth else {})


INDICATOR = "indicator"

_SMOOTH = ("quadratic", "huber", "piecewise", "ridge", "linear")
_KINKED = ("vee", "creases")

# That these inequalities interpolate is due to Taylor, Hendrickx and Glineur.
CLASSES = {
    "convex": FunctionClass("", (), {}, low="0", families=_SMOOTH + _KINKED, tilts=True, interpolates=True),
    "strongly_convex": FunctionClass(
        "mu", ("mu >= 0",), {}, low="mu", families=_SMOOTH + _KINKED, tilts=True, interpolates=True
    ),
    "lipschitz_convex": FunctionClass(
        "M",
        ("M >= 0",),
        {"the Lipschitz bound": "norm(gy)**2 <= M**2"},
        low="0",
        slope="M",
        families=("huber", "linear", *_KINKED),
        tilts=True,
        interpolates=True,
    ),
    "smooth": FunctionClass(
        "L",
        ("L > 0",),
        {"interpolation": "fx >= fy + (gx + gy) @ (x - y)/2 + norm(gx - gy)**2/(4*L) - L/4*norm(x - y)**2"},
        low="-L",
        high="L",
        families=(*_SMOOTH, "well"),
        tilts=True,
        interpolates=True,
    ),
    "smooth_convex": FunctionClass(
        "L",
        ("L > 0",),
        {"interpolation": "fx >= fy + gy @ (x - y) + norm(gx - gy)**2/(2*L)"},
        low="0",
        high="L",
        families=_SMOOTH,
        tilts=True,
        interpolates=True,
    ),
    "smooth_strongly_convex": FunctionClass(
        "mu L",
        ("mu >= 0", "L > 0", "mu <= L"),
        {"interpolation": "(L - mu)*(fx - fy - gy @ (x - y) - mu/2*norm(x - y)**2) >= norm(gx - gy - mu*(x - y))**2/2"},
        low="mu",
        high="L",
        families=_SMOOTH,
        tilts=True,
        interpolates=True,
    ),
    # Of a closed convex set that is not empty. It is 0 on the set, and has no value elsewhere.
    INDICATOR: FunctionClass("", (), {}, low="0", families=("box",), tilts=True, interpolates=True),
}
