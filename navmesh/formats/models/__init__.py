"""3D model files."""
