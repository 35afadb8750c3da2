from checks.experiments import *  # noqa: F403
