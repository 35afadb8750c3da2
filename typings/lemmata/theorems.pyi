from theorems import *  # noqa: F403
