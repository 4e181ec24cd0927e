"""Who may do what: users, their passwords and tokens, and how far each role sees."""
