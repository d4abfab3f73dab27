"""Compiled look-ups that turn facts and words into numbers for the models."""
