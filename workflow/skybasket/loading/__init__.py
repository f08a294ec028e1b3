"""From sources to a stored dataset. `pipeline.py` shows the stages."""
