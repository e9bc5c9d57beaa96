"""What a client can do to an image. Each operation happens whole, or raises `ImageError`."""
