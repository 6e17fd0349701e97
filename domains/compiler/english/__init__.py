"""Say a parsed query in English: a tool's name, description and examples, and joined questions."""
