-- Debugs the shop example with nvim-dap and the shipped settings. A Lua error exits 1.
local dap = require("dap")
require("runa.dap")

local function stopped_at(file, line)
  local function there()
    local session = dap.session()
    local frame = session and session.stopped_thread_id and session.current_frame
    return frame
      and frame.scopes
      and vim.fs.basename(vim.api.nvim_buf_get_name(0)) == file
      and vim.api.nvim_win_get_cursor(0)[1] == line
      and frame.line == line
  end
  assert(vim.wait(30000, there), ("no stop at %s:%d"):format(file, line))
end

local function evaluate(expression)
  local result
  dap.session():evaluate({ expression = expression, context = "repl" }, function(failure, body)
    result = failure and tostring(failure) or body.result
  end)
  assert(vim.wait(30000, function() return result ~= nil end))
  return result
end

local function toggle_breakpoint(file, line)
  vim.cmd.edit("source/shop/" .. file)
  vim.api.nvim_win_set_cursor(0, { line, 0 })
  dap.toggle_breakpoint()
end

toggle_breakpoint("ledger.rn", 3)
toggle_breakpoint("checkout.rn", 3)
vim.cmd.edit("source/shop/main.rn")
dap.run(dap.configurations.rune[1])

stopped_at("checkout.rn", 3)
dap.step_over()
stopped_at("checkout.rn", 5)
assert(evaluate("total") == "0")
dap.step_back()
stopped_at("checkout.rn", 3)

-- Both actors stop in the next tick. Told of both at once, nvim-dap would resume the second.
dap.continue()
stopped_at("ledger.rn", 3)
assert(evaluate("charge.cents") == "700")
dap.continue()
stopped_at("checkout.rn", 3)
assert(evaluate("order.id") == "2")
assert(evaluate(":actors"):find("shop/ledger"))

-- The breakpoint's sign moves down with its line, and the restarted program stops there.
vim.api.nvim_buf_set_lines(0, 0, 0, false, { "// One more line." })
vim.cmd.write()
dap.restart()
stopped_at("checkout.rn", 4)

dap.terminate()
assert(vim.wait(30000, function() return dap.session() == nil end), "the session did not end")

-- The test under the cursor, whose name comes from the language server.
vim.fn.writefile({ "mod more {", "#[test]", "fn adds() {", "    assert_eq!(1 + 1, 3);", "}", "}" }, "source/sums.rn")
vim.lsp.enable("runa")
vim.cmd.edit("source/sums.rn")
assert(vim.wait(30000, function() return #vim.lsp.get_clients({ bufnr = 0 }) == 1 end))
vim.api.nvim_win_set_cursor(0, { 5, 0 })
dap.run(dap.configurations.rune[2])
stopped_at("sums.rn", 4)
dap.terminate()
assert(vim.wait(30000, function() return dap.session() == nil end), "the session did not end")
