"""The tools that a domain offers. Start at `families.py`."""
