from smalti.course.skills import file_reader

__all__ = ["file_reader"]
