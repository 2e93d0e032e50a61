"""Labelling that lasts: the answers are kept in one SQLite file and replayed into a learner."""
