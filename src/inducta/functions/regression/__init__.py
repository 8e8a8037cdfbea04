"""The predictor for a table: an average of Gaussian-process models, weighted on held-out rows."""
