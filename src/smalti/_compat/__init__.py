"""What programs and stored data from earlier releases still need. New code has no use for it."""
