from smalti.course.skills import document_reader

__all__ = ["document_reader"]
