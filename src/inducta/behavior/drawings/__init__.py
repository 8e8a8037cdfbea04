"""See points, and draw the curve."""
