"""One module per output format: a compiler's text or files in, runs out."""
