"""The Rune language server. Its diagnostics come from `runa_core.workspace`."""
