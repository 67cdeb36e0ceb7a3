"""Small jobs on text that every layer needs: its encoding, its language, its sums and its secrets."""
