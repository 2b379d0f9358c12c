"""Penalised regression, which is MAP estimation."""
