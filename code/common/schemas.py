"""The course's AIMessage."""

from smalti.course.formats import make_ai_message, validate_ai_message

__all__ = ["make_ai_message", "validate_ai_message"]
