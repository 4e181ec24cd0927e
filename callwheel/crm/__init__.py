"""The two ways in which the router calls somebody else's server. Neither can lose a call."""
