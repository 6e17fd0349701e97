"""Plumbing that every command needs: errors, the command-line shell, files, the model client."""
