"""Makes and changes files. The model says what is wanted, a few words at a time, and code does it."""
