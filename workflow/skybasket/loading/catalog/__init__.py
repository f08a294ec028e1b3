"""What a product table or a taxonomy says of the items."""
