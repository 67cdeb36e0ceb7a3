"""Small jobs that every layer needs from the machine: threads, loopback addresses, reports of progress."""
