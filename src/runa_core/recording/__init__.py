"""Recordings: some turns and the sources that they ran, as one file that opens anywhere."""
