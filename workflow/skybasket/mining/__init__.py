"""One run: check the request, plan it in SQL, search, and write the patterns back."""
