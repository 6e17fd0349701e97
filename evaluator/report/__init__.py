"""Statistics over scored episodes, for the terminal, JSON and HTML."""
