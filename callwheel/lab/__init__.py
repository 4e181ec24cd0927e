"""A real Asterisk, the router, and simulated callers and agents. Start at `callwheel.lab.lab`."""
