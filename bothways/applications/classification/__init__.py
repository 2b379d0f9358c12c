"""Deciding by Bayes' rule, among hypotheses or among classes."""
