"""The two kinds of tensor, their views, and the registry that serves both from one definition."""
