"""Mock mode: rules stand in for the model, and every answer says so. It proves the plumbing, and no more."""

from smalti.course.mock.plans import mock_tasks
from smalti.course.mock.replies import Mock, mock_label

__all__ = ["Mock", "mock_label", "mock_tasks"]
