"""How a low module calls code that a higher one supplies, so that imports point one way."""

from __future__ import annotations

from collections.abc import Callable


class ExtensionPoint[**P, R]:
    """A function whose body a higher module may supply, with `@point.provide`. Until then its own body runs.

    Those that `frontend/` supplies refuse input, word a refusal, print, or serve users' Python. No verdict rests on
    their being right. A hot path calls `point.provider` itself, to save a frame.
    """

    def __init__(self, default: Callable[P, R]) -> None:
        self.default = self.provider = default
        self.__doc__ = default.__doc__

    def __call__(self, *arguments: P.args, **options: P.kwargs) -> R:
        return self.provider(*arguments, **options)

    def provide(self, provider: Callable[P, R]) -> Callable[P, R]:
        if self.provider is not self.default:
            raise RuntimeError(f"`{self.default.__name__}` is provided twice")
        self.provider = provider
        return provider
