-- Nodes whose handler adds to a variable and sends a message. Returns a function that runs frames, and one that counts.

local node_count = ...
local counters, by_id = {}, { sink = { handlers = {}, heard = 0 } }
-- One array to a field: a table to a message would time the garbage collector instead.
local senders, targets, names, last = {}, {}, {}, 0

local function send(sender, target, name)
  last = last + 1
  senders[last], targets[last], names[last] = sender, target, name
end

local function drain()
  local first = 1
  while first <= last do
    local target = targets[first]
    local handler = target.handlers[names[first]]
    if handler then
      handler(target, senders[first])
    else
      target.heard = target.heard + 1
    end
    first = first + 1
  end
  last = 0
end

local handlers = {
  tick = function(me)
    me.count = me.count + 1
    send(me, by_id.sink, "done")
  end,
}

for index = 1, node_count do
  counters[index] = { count = 0, handlers = handlers }
  by_id["counter" .. index] = counters[index]
end

local function run(frames)
  for _ = 1, frames do
    for index = 1, node_count do
      send(false, counters[index], "tick")
    end
    drain()
  end
end

local function totals()
  local total = 0
  for _, counter in ipairs(counters) do
    total = total + counter.count
  end
  return total, by_id.sink.heard
end

return run, totals
