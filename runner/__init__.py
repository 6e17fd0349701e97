"""Baseline agents, which reach the server through MCP like anyone else's."""
