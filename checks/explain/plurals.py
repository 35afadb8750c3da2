"""The plural of a noun, for every sentence that counts something."""


def plural(noun: str, count: int) -> str:
    """The form of a regular noun that goes with this count."""
    return noun if count == 1 else f"{noun}s"
