"""OpenAI's chat completions and Responses APIs, under `/v1`."""
