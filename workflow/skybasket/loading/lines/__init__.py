"""From raw rows to order lines: their amounts, which of them were sold, and which are bad."""
