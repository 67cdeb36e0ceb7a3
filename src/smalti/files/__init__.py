"""The user's files: where they may be, and how text and tables are read from them."""
