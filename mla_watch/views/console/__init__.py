"""What every terminal view is made of."""
