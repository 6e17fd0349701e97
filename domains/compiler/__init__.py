"""Turn a database and its questions into a pack."""
