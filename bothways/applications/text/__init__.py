"""Models of text, and the words that they have not seen."""
