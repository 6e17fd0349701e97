"""All that knows SQLite's dialect: the connection, and tables as query plans."""
