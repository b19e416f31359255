"""A scripted stand-in for the model. Its figures measure the harness, never a model."""
