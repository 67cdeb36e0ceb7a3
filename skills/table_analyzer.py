from smalti.course.skills import table_analyzer

__all__ = ["table_analyzer"]
