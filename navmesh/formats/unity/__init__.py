"""Unity's baked NavMesh.asset files, binary and text, from Unity 5.0 on."""
