"""What was measured, in words that the rules, the verdict and the views share."""
