"""The single-turn sets of the Berkeley Function Calling Leaderboard, read from the `bfcl-eval` wheel."""

from smalti.evaluation.bfcl.cases import CallTask, load_bfcl

__all__ = ["CallTask", "load_bfcl"]
