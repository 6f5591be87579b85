"""Pictures of plain data, drawn with matplotlib."""
