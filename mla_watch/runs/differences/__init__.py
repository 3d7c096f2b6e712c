"""What differs between two runs. Describe each as a `RunVersion`, and give the two to `between.differences_between`."""
