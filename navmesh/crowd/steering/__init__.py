"""Following a corridor: where to head for, the move itself, links, and arrival."""
