"""The AMI listener: Asterisk's events in, the engine's events out. Start at `ami_bridge.bridge`."""
