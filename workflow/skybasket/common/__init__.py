"""Small tools that know nothing of datasets or patterns."""
