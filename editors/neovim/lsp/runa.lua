-- The Rune language server, for Neovim 0.11 or later: vim.lsp.enable("runa")
return {
  cmd = { "runa-lsp", "--stdio" },
  filetypes = { "rune" },
  root_markers = { "runa.toml", ".runa", "source", ".git" },
  capabilities = {
    -- Neovim has no Rune grammar, so the server colours keywords, literals and comments too.
    textDocument = { semanticTokens = { augmentsSyntaxTokens = false } },
  },
  on_attach = function(_, buffer)
    if vim.lsp.codelens.enable then -- since 0.12
      vim.lsp.codelens.enable(true, { bufnr = buffer })
    end
  end,
}
