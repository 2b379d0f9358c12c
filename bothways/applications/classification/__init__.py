"""The Bayes classifier."""
