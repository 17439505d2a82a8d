"""The large networks. Their graphs ship with the program; their weights are fetched when the user asks."""
