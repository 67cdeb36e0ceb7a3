"""The routes under `/api`, which the pages use and any program may."""
