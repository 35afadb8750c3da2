"""The tactics. Each takes a goal to a fact, or gives up."""
