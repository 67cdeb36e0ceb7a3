from smalti.course.skills import python_sandbox

__all__ = ["python_sandbox"]
