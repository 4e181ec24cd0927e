"""Runs the live engine on calls that never touch a PBX. Start at `run`."""
