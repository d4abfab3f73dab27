"""Completion: ranking answers, judging triples, and saying how sure and why."""
