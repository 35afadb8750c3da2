from numerics import *  # noqa: F403
