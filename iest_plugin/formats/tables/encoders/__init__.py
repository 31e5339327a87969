"""One encoder for each output format."""
