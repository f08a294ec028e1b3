"""What cells say: numbers, times, customers and statuses."""
