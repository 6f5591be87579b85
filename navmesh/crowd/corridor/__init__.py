"""The triangles that an agent has still to pass: making, mending and reading them."""
