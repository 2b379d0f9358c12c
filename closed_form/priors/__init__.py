"""Priors as users state them: by their own keys, in a book's symbols, or as plain beliefs."""
