"""Starts a target, feeds the readers, and fills the store."""
