"""Holds an answer against its evidence, under every strategy and backend.

A check is an async function from a `Draft` to an `Objection` or None. To add one to Smalti, list it here.
To add one to your own agent, list it in an extension's `checks`.
"""

from smalti.checks.draft import Check, Draft, Objection
from smalti.checks.effects import changes_were_made
from smalti.checks.figures import figures_have_evidence
from smalti.checks.fixes import named_tests_pass
from smalti.checks.missing import files_were_found
from smalti.checks.names import names_have_evidence
from smalti.checks.restating import figures_keep_their_meaning

__all__ = ["CHECKS", "Check", "Draft", "Objection"]

CHECKS: tuple[Check, ...] = (
    changes_were_made,
    named_tests_pass,
    files_were_found,
    figures_have_evidence,
    figures_keep_their_meaning,
    names_have_evidence,
)
"""The checks that every answer goes through."""
