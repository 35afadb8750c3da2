"""The function classes. Each is declared by the inequalities that characterise it. The kernel trusts these."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class FunctionClass:
    """The texts are in the claim language, over the parameters. A bound is a name, perhaps with a minus sign.

    `pairs` are about two points x and y, with values fx and fy and subgradients gx and gy. Every function of the
    class meets them, and finitely many points that meet them, and the curvature bounds, lie on one of the class.
    The class holds every function whose curvature is between `low` and `high`, and whose slope is at most `slope`.
    """

    parameters: str
    needs: tuple[str, ...]
    pairs: dict[str, str]
    low: str = "0"
    high: str = ""
    slope: str = ""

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

CLASSES = {
    "convex": FunctionClass("", (), {}),
    "strongly_convex": FunctionClass("mu", ("mu >= 0",), {}, low="mu"),
    "lipschitz_convex": FunctionClass("M", ("M >= 0",), {"the Lipschitz bound": "norm(gy)**2 <= M**2"}, slope="M"),
    "smooth": FunctionClass(
        "L",
        ("L > 0",),
        {"interpolation": "fx >= fy + (gx + gy) @ (x - y)/2 + norm(gx - gy)**2/(4*L) - L/4*norm(x - y)**2"},
        low="-L",
        high="L",
    ),
    "smooth_convex": FunctionClass(
        "L", ("L > 0",), {"interpolation": "fx >= fy + gy @ (x - y) + norm(gx - gy)**2/(2*L)"}, high="L"
    ),
    "smooth_strongly_convex": FunctionClass(
        "mu L",
        ("mu >= 0", "L > 0", "mu <= L"),
        {"interpolation": "(L - mu)*(fx - fy - gy @ (x - y) - mu/2*norm(x - y)**2) >= norm(gx - gy - mu*(x - y))**2/2"},
        low="mu",
        high="L",
    ),
    # Of a closed convex set that is not empty. It is 0 on the set, and has no value elsewhere.
    INDICATOR: FunctionClass("", (), {}),
}
