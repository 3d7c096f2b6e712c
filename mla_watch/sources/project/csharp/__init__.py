"""What C# scripts do, as far as their text settles it. Where it does not, the answer is None."""
