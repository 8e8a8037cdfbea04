"""Choose one of two functions, then predict its value."""
