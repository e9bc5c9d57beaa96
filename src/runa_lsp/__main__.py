"""`python -m runa_lsp` is `runa-lsp`."""

from runa_lsp.main import main

main()
