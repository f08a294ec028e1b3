"""A run as one HTML page for whoever must act on it, and as a picture."""
