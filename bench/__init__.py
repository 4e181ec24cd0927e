"""The same SIP calls through Callwheel and through app_queue, on one Asterisk, timed at the phones."""
