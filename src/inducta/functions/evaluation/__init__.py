"""How predictable a table is: the score, its interval, and what more data would buy."""
