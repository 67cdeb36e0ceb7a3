"""The chat completions API under `/v1`."""
