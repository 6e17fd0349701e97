"""Draft questions, with their SQL, from a database's schema and rows."""

from domains.drafts.files import save_draft

__all__ = ["save_draft"]
