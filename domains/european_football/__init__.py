"""Sources of the built-in sample domain."""
