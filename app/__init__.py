"""The pages and the `lacuna` command: presentation only."""
