"""The rules that decide a statement at one exact instance."""
