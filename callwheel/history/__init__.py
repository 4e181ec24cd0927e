"""Questions about the past, as queries on the store. They block, so the router runs them in a worker process."""
