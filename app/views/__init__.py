"""One file, or one folder, a page."""
