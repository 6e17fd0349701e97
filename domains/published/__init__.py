"""The published benchmark. `records` reads its files, and `importing` turns it into packs."""
