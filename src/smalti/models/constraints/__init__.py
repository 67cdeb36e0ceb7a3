"""Holding a server's reply to a grammar: in its own field, or as a JSON schema where it takes no grammar."""
