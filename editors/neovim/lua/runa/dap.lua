-- Runa in nvim-dap. With editors/neovim on the runtime path: require("runa.dap")
local dap = require("dap")

dap.adapters.runa = { type = "executable", command = "runa-dap" }

-- The name of the test at or above the cursor, which the language server's lenses give.
local function test_at_cursor()
  local client = vim.lsp.get_clients({ bufnr = 0, name = "runa" })[1]
  local params = { textDocument = vim.lsp.util.make_text_document_params(0) }
  local answer = client and client:request_sync("textDocument/codeLens", params, 5000, 0)
  local test
  for _, lens in ipairs(answer and answer.result or {}) do
    if lens.command.command == "runa-lsp.test" and lens.range.start.line < vim.fn.line(".") then
      test = lens.command.arguments[2]
    end
  end
  test = test or vim.fn.input("Test: ")
  return test ~= "" and test or dap.ABORT
end

dap.configurations.rune = {
  { type = "runa", request = "launch", name = "Launch this file", program = "${file}" },
  { type = "runa", request = "launch", name = "Debug this test", program = "${file}", test = test_at_cursor },
  { type = "runa", request = "attach", name = "Attach to the image", scope = "image" },
  {
    type = "runa",
    request = "attach",
    name = "Attach to one actor",
    actorRef = function()
      local actor = vim.fn.input("Actor's name or reference: ")
      return actor ~= "" and actor or dap.ABORT
    end,
  },
}

-- An edit moves the signs, and nvim-dap tells nobody.
vim.api.nvim_create_autocmd("BufWritePost", {
  group = vim.api.nvim_create_augroup("runa.dap", {}),
  pattern = "*.rn",
  callback = function(saved)
    local breakpoints = require("dap.breakpoints").get(saved.buf)
    for _, session in pairs(dap.sessions()) do
      if session.config.type == "runa" and next(breakpoints) then
        session:set_breakpoints(breakpoints)
      end
    end
  end,
})
