"""Follows a corridor.

corners.py finds where to head for, motion.py makes the move, and links.py crosses links. settling.py decides who has
arrived, and progress.py watches those who have not.
"""
