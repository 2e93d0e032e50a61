"""The cases that paths.py times. Each takes a `Job` and a `Watch`."""
