"""The words that are defined by other words. One record here adds a word to all of lemmata."""

from .defining import VECTOR, define

define("logsumexp", operands={"x": VECTOR}, definition="log(sum(exp(x)))", latex=r"\mathrm{LSE}\left(#0\right)")
