"""Simulated labelling on datasets whose labels are known: runs, summaries and reports."""
