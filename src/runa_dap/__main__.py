"""`python -m runa_dap`, which is the same as `runa-dap`."""

from runa_dap.main import main

main()
