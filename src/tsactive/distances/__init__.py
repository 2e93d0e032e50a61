"""Distances between series: DTW's public functions, and rows and neighbours on demand."""
