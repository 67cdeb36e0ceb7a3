from smalti.course.skills import format_converter

__all__ = ["format_converter"]
