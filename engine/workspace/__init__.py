"""What lies on disk: graphs, checkpoints and jobs."""
