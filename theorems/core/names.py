"""Which names are allowed, and which spellings are one name."""

from __future__ import annotations

import keyword
import unicodedata
from collections.abc import Iterable

from .errors import ClaimError


def clean_name(name: str) -> str:
    """Python reads ϵ as ε and ℓ as l inside an expression, so declarations must do the same."""
    return unicodedata.normalize("NFKC", name.strip())


def check_name(name: object) -> str:
    if not isinstance(name, str) or not name.isidentifier() or "·" in name:
        raise ClaimError(f"{name!r} is not a name", "A name is a letter followed by letters, digits or _.")
    if (keyword.iskeyword(name) and name != "lambda") or name in ("inf", "range"):
        raise ClaimError(f"`{name}` is a word of the language, and cannot be a name")
    return name


def refuse_merged(spellings: Iterable[str]) -> None:
    """Whoever writes both ϕ and φ may mean two things, and both would be read as φ.

    Spellings that look exactly alike, such as the micro sign and μ, are one.
    """
    first: dict[str, str] = {}
    for spelling in spellings:
        seen = unicodedata.normalize("NFC", spelling.strip()).replace("\N{MICRO SIGN}", "μ")
        if (other := first.setdefault(clean_name(spelling), seen)) != seen:
            raise ClaimError(
                f"`{other}` and `{seen}` are two spellings of the name `{clean_name(spelling)}`",
                "Rename one if they differ, and spell them alike if they do not.",
            )
