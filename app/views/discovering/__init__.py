"""The views of the Discover page."""
