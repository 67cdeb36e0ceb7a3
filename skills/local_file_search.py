from smalti.course.skills import local_file_search

__all__ = ["local_file_search"]
