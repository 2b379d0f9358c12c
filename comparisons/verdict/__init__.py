"""From checks to a verdict, and to the sentence that explains it."""
