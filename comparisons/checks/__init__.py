"""The checks. Those in `density`, `optimum` and `summaries` use no draws."""
