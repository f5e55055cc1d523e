"""Tools to see what a function does and what its model holds."""
