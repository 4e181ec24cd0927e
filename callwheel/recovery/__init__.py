"""Brings into the history what happened while no router was watching, from the journal in Asterisk's database."""
