-- Run by test_neovim_lsp.py, with the shipped settings, in a served folder whose actor has failed.
vim.lsp.enable("runa")

local function wait(what, condition)
  assert(vim.wait(30000, condition, 10), "timed out waiting for " .. what)
end

local function expect_codes(buffer, expected)
  local codes
  local matched = vim.wait(30000, function()
    codes = vim.tbl_map(function(found) return found.code end, vim.diagnostic.get(buffer))
    table.sort(codes)
    return vim.deep_equal(codes, expected)
  end, 10)
  assert(matched, "expected " .. vim.inspect(expected) .. ", found " .. vim.inspect(codes))
end

local function text_under(found)
  return vim.api.nvim_buf_get_text(found.bufnr, found.lnum, found.col, found.end_lnum, found.end_col, {})[1]
end

local function has_line(buffer, words)
  return table.concat(vim.api.nvim_buf_get_lines(buffer, 0, -1, true), "\n"):find(words, 1, true)
end

vim.cmd.edit("source/main.rn")
local main = vim.api.nvim_get_current_buf()
expect_codes(main, { "actor-failed" })
assert(vim.lsp.get_clients({ bufnr = main })[1].offset_encoding == "utf-8")
assert(text_under(vim.diagnostic.get(main)[1]):find("10 / ", 1, true))
wait("a lens", function()
  local lenses = vim.inspect(vim.lsp.codelens.get({ bufnr = main }))
  return lenses:find("1 live actor, 1 failed", 1, true)
end)
wait("colours", function()
  return #(vim.lsp.semantic_tokens.get_at_pos(main, 0, 0) or {}) > 0
end)

assert(vim.system({ "runa", "restart", "main", "--address", vim.env.IMAGE }):wait().code == 0)
expect_codes(main, {})

vim.cmd([[%s/util::zero()/util::zreo()/]])
expect_codes(main, { "unknown-name" })
local misspelt = vim.diagnostic.get(main)[1]
assert(text_under(misspelt) == "zreo")
vim.api.nvim_win_set_cursor(0, { misspelt.lnum + 1, misspelt.col })
vim.lsp.buf.code_action({ apply = true })
expect_codes(main, {})

vim.api.nvim_win_set_cursor(0, { misspelt.lnum + 1, misspelt.col })
vim.lsp.buf.definition()
wait("the definition", function() return vim.api.nvim_get_current_buf() ~= main end)
local util = vim.api.nvim_get_current_buf()
assert(vim.fn.expand("<cword>") == "zero")

wait("the server", function() return #vim.lsp.get_clients({ bufnr = util }) == 1 end)
vim.lsp.buf.rename("nought")
wait("the rename", function() return has_line(main, '"😀"); ctx.state = 10 / util::nought();') end)
vim.lsp.buf.format({ timeout_ms = 30000 })
assert(has_line(util, "pub fn nought() {\n    0\n}"))

vim.cmd([[%s/pub fn/fn/]])
expect_codes(main, { "private-item" })

vim.cmd("bdelete! " .. util)
expect_codes(main, { "unknown-name" })
vim.fn.writefile({ "pub fn nought() { 0 }" }, "source/util.rn")
expect_codes(main, {})

-- A file that was never opened is checked too.
vim.fn.writefile({ "pub fn f() { [1].psuh(2) }" }, "source/closed.rn")
expect_codes(vim.uri_to_bufnr(vim.uri_from_fname(vim.fn.fnamemodify("source/closed.rn", ":p"))), { "unknown-member" })

vim.fn.writefile({
  'pub fn handle(ctx, msg) { match msg { "hello" => ctx.send(ctx.me, 1), 1 => () } }',
  "#[test]",
  "fn sums() { assert_eq!(1 + 1, 3); }",
}, "source/more.rn")
vim.cmd.edit("source/more.rn")
local more = vim.api.nvim_get_current_buf()
wait("the test's lens", function()
  return vim.inspect(vim.lsp.codelens.get({ bufnr = more })):find("Run test", 1, true)
end)

vim.fn.search("ctx.me, \\zs1")
local asked = vim.lsp.util.make_position_params(0, "utf-8")
local _, answer = next(vim.lsp.buf_request_sync(more, "textDocument/signatureHelp", asked, 30000))
local lines, active = vim.lsp.util.convert_signature_help_to_markdown_lines(answer.result, "rune")
assert(lines[active[1] + 1]:sub(active[2] + 1, active[4]) == "msg")

vim.lsp.buf.implementation()
wait("the arm", function() return vim.fn.getline("."):sub(vim.fn.col(".")):find("^1 => ") end)

local report
vim.lsp.handlers["window/showMessage"] = function(_, shown) report = shown.message end
vim.api.nvim_win_set_cursor(0, { 3, 0 })
vim.lsp.codelens.run()
wait("the test's report", function() return report end)
assert(report:find("sums failed", 1, true) and report:find("more.rn:3", 1, true), report)
