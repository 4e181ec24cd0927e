"""Changing the site's file for somebody, as they would have by hand."""
