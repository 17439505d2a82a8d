"""The networks, and what the rest of the program may ask of them."""
