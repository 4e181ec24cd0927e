"""Several routers on one PostgreSQL store: one leads, and the rest stand by. docs/cluster.md has the whole argument."""
