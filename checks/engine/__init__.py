"""From a statement to a decision: the turns of the search and the provers, and what they conclude."""
