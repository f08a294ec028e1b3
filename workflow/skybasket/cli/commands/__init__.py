"""A module for each command, or for a few of a kind. Each parses, calls the API and prints."""
