"""The FastAGI server, at which each call asks for its next agent. Start at `agi.request`."""
