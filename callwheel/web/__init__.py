"""The router over HTTP: the API and the pages on its port, and commands on its Unix socket."""
