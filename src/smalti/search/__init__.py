"""Search by words and by meaning. Files and memory share its tokeniser, passages, ranking and embedders."""
