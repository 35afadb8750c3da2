"""The rules for the limit of a sequence, and for `eventually`, at one instance."""
