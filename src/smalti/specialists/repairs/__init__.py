"""Mends code whose test fails. Each candidate is tried on a copy, and only one that passes is offered."""
