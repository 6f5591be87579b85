"""The public objects and functions. They check arguments, convert frames and delegate."""
