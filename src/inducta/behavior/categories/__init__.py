"""Learning to sort objects with binary features into two categories, from feedback."""
