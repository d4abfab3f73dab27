"""What the training scripts share: their task, the loop, samplers, calibration, bookmarks and estimates."""
