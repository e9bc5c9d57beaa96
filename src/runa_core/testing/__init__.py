"""One run of a `#[test]` function in its image, and the search for a run that fails."""
