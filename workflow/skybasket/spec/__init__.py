"""What can be asked and what is answered: the option models, and the columns of each kind of result."""
