"""The sktime classes."""
