from smalti.course.skills import read_then_convert

__all__ = ["read_then_convert"]
