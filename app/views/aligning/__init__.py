"""The views of the Align and Curate pages."""
