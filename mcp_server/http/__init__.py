"""Serve MCP and REST over HTTP."""
