"""Arguments in, a NavMesh out."""
