-- The rules of one room, run atomically inside Redis. They match `wire::hub::Room` and `Ledger`, and
-- the news is written in the bytes of `wire::hub::protocol`. Names only ever arrive as arguments.

local room, members, users, heard, vanished, stored, avatars, charges = unpack(KEYS)
local verb, secret, channel, version = ARGV[1], ARGV[2], ARGV[3], ARGV[4]
local silence, most_remembered = tonumber(ARGV[5]), tonumber(ARGV[6])
local FIRST = 7 -- the first argument that belongs to the verb
local BARE_LIFETIME = 7 * 24 * 3600 -- seconds that a room lasts with nobody in it and nothing stored
local INT, NUMBER = 2, 3
local HALF = 2 ^ 32

local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)
local state = {}
local FIELDS = { 'version', 'last_session', 'edition', 'weight', 'lasting', 'published', 'called', 'calm_until' }
for index, value in ipairs(redis.call('HMGET', room, unpack(FIELDS))) do
  state[FIELDS[index]] = tonumber(value) or 0
end
if state.version ~= 0 and state.version ~= tonumber(version) then
  return { 'version', state.version }
end
state.version = tonumber(version)

-- Lua itself prints only 14 digits.
local function digits(number) return string.format('%.0f', number) end
local function counted(bytes) return struct.pack('<I4', #bytes) .. bytes end

local news = {}
local function tell(tag, session, rest)
  news[#news + 1] = counted(tag .. struct.pack('<I8', session) .. rest)
end

local function charge(writer, weight)
  state.weight = state.weight + weight
  if redis.call('HINCRBY', charges, digits(writer), digits(weight)) == 0 then
    redis.call('HDEL', charges, digits(writer))
  end
end

local function leave(leaver)
  local session = struct.unpack('<I8', redis.call('HGET', members, leaver))
  for _, key in ipairs(redis.call('ZRANGEBYSCORE', avatars, session, session)) do
    local writer, weight = struct.unpack('<I8I8', redis.call('HGET', stored, key))
    charge(writer, -weight)
    redis.call('HDEL', stored, key)
  end
  redis.call('ZREMRANGEBYSCORE', avatars, session, session)
  redis.call('HDEL', users, digits(session))
  redis.call('ZREM', heard, leaver)
  tell('L', session, '')
end

-- A user who may not ask is answered with a table.
local function may_have_restarted()
  local info = redis.pcall('INFO', 'server')
  return type(info) ~= 'string' or (tonumber(info:match('uptime_in_seconds:(%d+)')) or 0) < 60
end

local function drop_the_silent()
  -- If it was Redis that was away, everyone gets time to come back.
  if now - state.called > silence / 2 and may_have_restarted() then state.calm_until = now + silence end
  state.called = now
  if now < state.calm_until then return end
  for _, silent in ipairs(redis.call('ZRANGEBYSCORE', heard, '-inf', now)) do
    leave(silent)
    redis.call('ZADD', vanished, now, silent)
    if redis.call('ZCARD', vanished) > most_remembered then
      redis.call('HDEL', members, redis.call('ZPOPMIN', vanished)[1])
    end
  end
end

-- A whole number has 64 bits and Lua's numbers have 53, so it is added in halves.
local function sum(old, step)
  if not old or #old == 4 then return step end
  local old_tag, step_tag = old:byte(5), step:byte(5)
  if #old ~= 13 or (old_tag ~= INT and old_tag ~= NUMBER) then return nil, 'number' end
  if old_tag == INT and step_tag == INT then
    local old_low, old_high = struct.unpack('<I4i4', old, 6)
    local step_low, step_high = struct.unpack('<I4i4', step, 6)
    local low = old_low + step_low
    local high = old_high + step_high + math.floor(low / HALF)
    if high < -HALF / 2 or high >= HALF / 2 then return nil, 'overflow' end
    return struct.pack('<I4BI4I4', 1, INT, low % HALF, high % HALF)
  end
  local function number(bytes)
    if bytes:byte(5) == NUMBER then return (struct.unpack('<d', bytes, 6)) end
    local low, high = struct.unpack('<I4i4', bytes, 6)
    return high * HALF + low
  end
  local total = number(old) + number(step)
  if math.abs(total) == math.huge then return nil, 'overflow' end
  return struct.pack('<I4Bd', 1, NUMBER, total)
end

-- Returns why not, if the post is refused.
local function apply(session, deed, key, values, weight, client_bytes, room_bytes)
  local stream = key:sub(5, 4 + struct.unpack('<I4', key))
  local is_avatar = stream:match('^Avatar_[0-9]+$') == stream
  if is_avatar and stream ~= 'Avatar_' .. digits(session) then return 'avatar' end
  if deed == 'p' then return tell('P', session, key .. values) end
  local old = redis.call('HGET', stored, key)
  local writer, old_weight = session, 0
  if old then writer, old_weight = struct.unpack('<I8I8', old) end
  if deed == 'a' then
    local why
    values, why = sum(old and old:sub(17), values)
    if why then return why end
  end
  if weight > old_weight then
    local own = (tonumber(redis.call('HGET', charges, digits(session))) or 0) - (writer == session and old_weight or 0)
    if own + weight > client_bytes then return 'client' end
    if state.weight - old_weight + weight > room_bytes then return 'room' end
  end
  if writer ~= session or weight ~= old_weight then
    charge(session, weight)
    if old then charge(writer, -old_weight) end
  end
  redis.call('HSET', stored, key, struct.pack('<I8I8', session, weight) .. values)
  if not is_avatar then
    state.lasting = 1
  elseif not old then
    redis.call('ZADD', avatars, session, key)
  end
  tell('C', session, key .. values)
end

local function welcome(session)
  local present, entries = redis.call('HGETALL', users), redis.call('HGETALL', stored)
  local parts = { 'W', struct.pack('<I8I4', session, #present / 2) }
  for index = 1, #present, 2 do
    parts[#parts + 1] = struct.pack('<I8', tonumber(present[index])) .. counted(present[index + 1])
  end
  parts[#parts + 1] = struct.pack('<I4', #entries / 2)
  for index = 1, #entries, 2 do
    parts[#parts + 1] = entries[index] .. entries[index + 1]:sub(17)
  end
  return table.concat(parts)
end

local verbs = {}

function verbs.join(session, done)
  local name, is_known = ARGV[FIRST], session and 1 or 0
  if not redis.call('ZSCORE', heard, secret) then
    if redis.call('HLEN', users) >= tonumber(ARGV[FIRST + 2]) then return { 'crowded' } end
    if not session then
      state.last_session = state.last_session + 1
      session, done = state.last_session, tonumber(ARGV[FIRST + 1])
      redis.call('HSET', members, secret, struct.pack('<I8I8', session, done))
    end
    redis.call('ZREM', vanished, secret)
    redis.call('HSET', users, digits(session), name)
    tell('J', session, counted(name))
  end
  redis.call('ZADD', heard, now + silence, secret)
  return { 'admitted', done, is_known, welcome(session) }
end

-- With no posts, a heartbeat. Refusals follow the answer, each as the post's place and a word.
function verbs.post(session, done)
  if not redis.call('ZSCORE', heard, secret) then return { 'absent' } end
  redis.call('ZADD', heard, now + silence, secret)
  local answer, place = { 'done' }, 0
  local client_bytes, room_bytes = tonumber(ARGV[FIRST]), tonumber(ARGV[FIRST + 1])
  for index = FIRST + 2, #ARGV, 3 do
    local deed, number, weight = struct.unpack('<c1I8I8', ARGV[index])
    if number > done then
      done = number
      local why = apply(session, deed, ARGV[index + 1], ARGV[index + 2], weight, client_bytes, room_bytes)
      if why then answer[#answer + 1] = { place, why } end
    end
    place = place + 1
  end
  if place > 0 then redis.call('HSET', members, secret, struct.pack('<I8I8', session, done)) end
  return answer
end

function verbs.leave()
  if redis.call('ZSCORE', heard, secret) then leave(secret) end
  redis.call('ZREM', vanished, secret)
  redis.call('HDEL', members, secret)
  return { 'left' }
end

-- A full Redis refuses only a script's first write, and only if that can take memory. This one can, so
-- a call is refused whole or not at all.
redis.call('HSET', room, 'version', version)
drop_the_silent()
local was_lasting, session, done = state.lasting, nil, nil
local member = redis.call('HGET', members, secret)
if member then session, done = struct.unpack('<I8I8', member) end
local answer = verbs[verb](session, done)

-- Each edition is numbered, so a listener can tell which its welcome already holds, and that it has missed
-- none. An empty one shows that the hub is still there.
if #news > 0 or math.abs(now - state.published) >= silence / 5 then
  state.edition, state.published = state.edition + 1, now
  redis.call('SPUBLISH', channel, struct.pack('<I8', state.edition) .. table.concat(news))
end
if answer[1] == 'admitted' then answer[#answer + 1] = state.edition end

local fields = {}
for index, field in ipairs(FIELDS) do
  fields[2 * index - 1], fields[2 * index] = field, digits(state[field])
end
redis.call('HSET', room, unpack(fields))
for _, key in ipairs(KEYS) do
  if state.lasting ~= was_lasting then
    redis.call('PERSIST', key)
  elseif state.lasting == 0 then
    redis.call('EXPIRE', key, BARE_LIFETIME)
  end
end
return answer
