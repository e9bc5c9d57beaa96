-- One level for each bracket that a line leaves open. `smartindent` and `cindent` would take the
-- `#{` of an object for a C directive, and push it to the margin.

local function code_of(line)
  local text = vim.fn.getline(line):gsub("\\.", "__"):gsub("'.'", "_")
  return (text:gsub('%b""', "_"):gsub("%b``", "_"):gsub("//.*", ""))
end

local function leaves_a_bracket_open(code)
  local depth = 0
  for bracket in code:gmatch("[][(){}]") do
    depth = math.max(depth + (bracket:match("[[({]") and 1 or -1), 0)
  end
  return depth > 0
end

--- The line on which the statement or item that `line` belongs to begins.
local function start_of_chain(line)
  while line > 1 and code_of(line):match("^%s*%.%a") do
    line = vim.fn.prevnonblank(line - 1)
  end
  return line
end

function _G.rune_indent()
  local above, code, step = vim.fn.prevnonblank(vim.v.lnum - 1), code_of(vim.v.lnum), vim.fn.shiftwidth()
  local closes = code:match("^%s*[])}]") and step or 0
  if leaves_a_bracket_open(code_of(above)) then
    return vim.fn.indent(above) + step - closes
  end
  local continues = code:match("^%s*%.%a") and step or 0
  return math.max(vim.fn.indent(start_of_chain(above)) + continues - closes, 0)
end

vim.bo.indentexpr = "v:lua.rune_indent()"
vim.bo.indentkeys = "0},0),0],!^F,o,O"
vim.b.did_indent = 1
vim.b.undo_indent = "setlocal indentexpr< indentkeys<"
