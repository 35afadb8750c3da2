"""The strategies of the search. Each yields after a small piece of work."""
