"""Tools from MCP servers."""

from smalti.mcp.client import server_tools
from smalti.mcp.config import Server, read_servers

__all__ = ["Server", "read_servers", "server_tools"]
