"""The program: the site's file, the router that joins the engine to Asterisk, the store, and the commands."""
