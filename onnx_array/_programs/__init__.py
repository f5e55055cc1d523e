"""Whole functions and models."""
