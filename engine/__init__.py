"""The routing rules, with no I/O and no clock. Start at `engine.core`."""
