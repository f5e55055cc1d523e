"""The vocabulary of every other layer: dtypes, symbolic sizes and errors."""
