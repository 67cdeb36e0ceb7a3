"""Takes named values out of one document. The model copies, and code finds each value again in the text."""
