"""Those who are told what has happened: the log, queue_log, live events and the wallboards."""
