"""Searching the web and fetching a page."""
