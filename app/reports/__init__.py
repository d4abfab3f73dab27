"""An answer or a comparison as one HTML file, which opens anywhere and requests nothing."""
