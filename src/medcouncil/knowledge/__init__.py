"""Retrieval: passages from a corpus, entries of experience, and the nearest solved examples."""
