"""Turns a question into one message, all of whose offers were tried."""
