"""What users hold: the crowd, its agents and obstacles, and recordings. They check arguments and convert axes."""
