"""Immutable graph values, their shape rules, and their writing as protobuf."""
