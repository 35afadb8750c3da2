from reports.tables import *  # noqa: F403
