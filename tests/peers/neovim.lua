-- Does what a user would in the open scene, and prints what the language server gave.

local function say(...)
  io.stdout:write(table.concat({ ... }, " "), "\n")
end

local function wait_for(what, condition)
  assert(vim.wait(60000, condition, 10), "gave up waiting for " .. what)
end

local function work()
  wait_for("a diagnostic", function() return #vim.diagnostic.get(0) > 0 end)
  local first = vim.diagnostic.get(0)[1]
  say("diagnostic", first.lnum .. ":" .. first.col, first.message)

  vim.api.nvim_win_set_cursor(0, { 4, 20 })
  local place = vim.lsp.util.make_position_params(0, "utf-16")
  local _, answer = next(vim.lsp.buf_request_sync(0, "textDocument/completion", place, 60000))
  for _, item in ipairs(answer.result.items) do
    say("completion", item.label)
  end

  vim.lsp.buf.code_action({ apply = true })
  wait_for("the quick fix", function() return #vim.diagnostic.get(0) == 0 end)
  say("mended", vim.api.nvim_get_current_line())

  vim.api.nvim_win_set_cursor(0, { 3, 13 })
  vim.lsp.buf.definition()
  wait_for("the jump", function() return vim.fn.line(".") ~= 3 end)
  say("definition", (vim.fn.line(".") - 1) .. ":" .. (vim.fn.col(".") - 1))
end

local has_worked, problem = pcall(work)
say(tostring(problem))
vim.cmd(has_worked and "qall!" or "cquit!")
