"""Unity's files, from Unity 5.0 on: baked NavMesh.asset files, and the scenes and prefabs that use them."""
