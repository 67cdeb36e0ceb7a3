"""The user's files: where they may be, and how text and tables are read from them."""

from smalti._compat.moved import keep_old_paths

keep_old_paths(__name__)
