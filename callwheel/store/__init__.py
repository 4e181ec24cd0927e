"""What lasts across restarts. Start at `callwheel.store.store`."""
