"""Measures methods and models on labelled cases. The labels never leave this package."""
