"""Domain packs, their tasks, and the Toolbox that runs their tools."""
