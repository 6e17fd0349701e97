"""Draft questions, with their SQL, from a database's schema and rows."""

from domains.drafts.files import SavedDraft, save_draft

__all__ = ["SavedDraft", "save_draft"]
