"""Serve a domain over MCP and HTTP, and record every call."""
