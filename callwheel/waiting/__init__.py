"""What a caller who waits hears and may do, and being called back instead."""
