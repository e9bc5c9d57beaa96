"""The reports of `runa test`: for a terminal, for editors and for CI."""
