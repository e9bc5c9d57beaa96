"""The Rune language: syntax, analysis, code generation, the VM and `std`."""
