"""The Responses API. Each request is put as a chat completion, and so takes the same way."""
