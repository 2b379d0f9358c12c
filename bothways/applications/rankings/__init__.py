"""Ranking sellers and films that have few votes."""
