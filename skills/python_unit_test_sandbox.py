from smalti.course.skills import python_unit_test_sandbox

__all__ = ["python_unit_test_sandbox"]
