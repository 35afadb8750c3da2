from numerics.convex import *  # noqa: F403
