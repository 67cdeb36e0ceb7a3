from smalti.course.skills import calculator

__all__ = ["calculator"]
