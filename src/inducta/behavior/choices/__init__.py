"""Choose between two values of a function."""
