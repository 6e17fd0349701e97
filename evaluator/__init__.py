"""Replay recorded episodes and name the first stage that failed."""
