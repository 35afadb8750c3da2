"""Scripts in plain mpmath that show a witness to someone who has no lemmata."""

MARK = "# Written by lemmata."
