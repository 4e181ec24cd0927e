"""The dialplan and manager files that admins include, and the names that they share with the router."""
