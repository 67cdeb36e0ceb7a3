from smalti.course.skills import web_search

__all__ = ["web_search"]
