"""The engine's shell: the loop that feeds it, and each PBX's link to that loop."""
