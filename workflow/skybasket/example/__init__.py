"""Data to try skybasket on."""
