"""Snapshot data that is not a SQLite file into one, since replay needs frozen data."""
