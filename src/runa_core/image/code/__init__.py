"""The image's sources, and the programs that are compiled from them."""
