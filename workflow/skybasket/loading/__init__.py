"""From sources to a stored dataset: choose the columns, stage and judge the rows, then number and merge them."""
