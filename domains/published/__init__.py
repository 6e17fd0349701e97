"""The published benchmark's formats, and the importer that turns them into packs."""
