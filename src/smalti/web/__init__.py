"""The web app and the HTTP APIs. A `Site` says what they serve."""

from smalti.web.site import Choices, Site

__all__ = ["Choices", "Site"]
