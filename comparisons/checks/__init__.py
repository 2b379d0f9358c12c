"""The six kinds of check. Those in `density` and `mode` use no draws, and are sharp."""
