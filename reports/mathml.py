"""LaTeX as MathML that browsers set well: tight brackets, and lines that can break."""

from __future__ import annotations

import html
from functools import lru_cache
from xml.etree.ElementTree import Element, tostring

from latex2mathml.converter import convert_to_element
from markupsafe import Markup

_RELATIONS = set("=≠<>≤≥⪯⪰≻∧∨")
_BREAKS = _RELATIONS | set("+−")
_ORDINARY = set("∞⊤/")
_TALL = ("mfrac", "mtable", "munder", "msqrt")


def _tidy(element: Element) -> None:
    # The library leaves entities in its text. As characters, they are escaped once, on the way out.
    element.text = element.text and html.unescape(element.text)
    for child in element:
        _tidy(child)
    if element.tag in ("mi", "mo") and element.text in _ORDINARY:
        element.tag = "mi"
        element.set("mathvariant", "normal")
    elif element.tag == "mo" and (element.text or "").isalpha():
        # Chromium misjudges the width of a word such as lim when it is an operator, and overprints what follows.
        element.tag = "mi"
        element.attrib.clear()
    elif element.tag == "mi" and element.text in _RELATIONS:
        element.tag = "mo"
    elif element.tag == "mn" and element.attrib.pop("mathvariant", None) == "bold":
        # Browsers know no variant but `normal`.
        element.text = {"0": "𝟎", "1": "𝟏"}[element.text or ""]
    elif not any(inner.tag in _TALL for inner in element.iter()):
        # A subscript is enough to make a browser choose the next size of bracket.
        for fence in element.findall("mo[@fence]"):
            fence.set("stretchy", "false")


@lru_cache(maxsize=4096)
def mathml(latex: str) -> Markup:
    """A <math> element cannot wrap, so there is one for each stretch between signs."""
    # Set as a block, limits go under their operator.
    (row,) = convert_to_element(latex, display="block")
    _tidy(row)
    pieces = [Element("math", displaystyle="true")]
    for element in row:
        pieces[-1].append(element)
        if element.tag == "mo" and element.text in _BREAKS:
            # At the end of its piece a sign would be spaced as a postfix.
            space = "0.28em" if element.text in _RELATIONS else "0.22em"
            element.attrib.update(lspace=space, rspace=space)
            pieces.append(Element("math", displaystyle="true"))
    return Markup("".join(tostring(piece, encoding="unicode") for piece in pieces))
