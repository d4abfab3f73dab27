"""One file a model. `engine.completion.registry` lists them."""
