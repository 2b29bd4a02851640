-- The rules of one room, run atomically inside Redis. They match `wire::hub::Room` and `Ledger`, and
-- events are encoded in the bytes of `wire::hub::protocol`. Names only ever arrive as arguments.
--
-- A room is one hash, and all that a call stores goes in one HSET at its end. Several writes would be
-- logged as a transaction, and if a kill cuts one short Redis may replay half of it two restarts later.
--
--   state             the numbers in STATE
--   present, vanished secrets, end to end; the longest gone is first
--   member:SECRET     session, last post, when it counts as silent (0 once it has vanished), name
--   value:KEY         last writer, weight, values; the key is a stream and a name
--   charge:SESSION    the weight of what it was the last to write

local room = KEYS[1]
local verb, secret, channel, version = ARGV[1], ARGV[2], ARGV[3], ARGV[4]
local silence, max_remembered = tonumber(ARGV[5]), tonumber(ARGV[6])
local FIRST = 7 -- the first argument that belongs to the verb
local BARE_LIFETIME = 7 * 24 * 3600 * 1000 -- of a room with nothing stored but avatars
local RENEWAL = 3600 * 1000
local MAX_REMOVED_AT_ONCE = 500 -- `unpack` fails past 8000 values
local STATE = { 'last_session', 'sequence', 'weight', 'lasting', 'published', 'swept', 'grace_until', 'renewed' }
local STATE_FORMAT = '<' .. string.rep('d', #STATE)
local INT, NUMBER = 2, 3
local HALF = 2 ^ 32

local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)
local found_version, packed = unpack(redis.call('HMGET', room, 'version', 'state'))
if found_version and found_version ~= version then return { 'version', tonumber(found_version) } end
local state, numbers = {}, packed and { struct.unpack(STATE_FORMAT, packed) } or {}
for index, name in ipairs(STATE) do state[name] = numbers[index] or 0 end

-- Fields to write, or to remove if false.
local changes = {}
local function get(field)
  if changes[field] ~= nil then return changes[field] end
  return redis.call('HGET', room, field)
end

-- Lua itself prints only 14 digits.
local function digits(number) return string.format('%.0f', number) end
local function counted(bytes) return struct.pack('<I4', #bytes) .. bytes end

local events = {}
local function emit(tag, session, rest)
  events[#events + 1] = counted(tag .. struct.pack('<I8', session) .. rest)
end

local function secrets(list) return (get(list) or ''):gmatch(string.rep('.', #secret)) end
local function enlist(list, who) changes[list] = (get(list) or '') .. who end
local function unlist(list, who)
  local others = {}
  for other in secrets(list) do
    if other ~= who then others[#others + 1] = other end
  end
  changes[list] = table.concat(others)
end

local function load_member(who)
  local record = get('member:' .. who)
  if not record then return nil end
  local session, done, deadline, rest = struct.unpack('<I8I8I8', record)
  return { secret = who, session = session, done = done, deadline = deadline, name = record:sub(rest) }
end

local function save_member(member)
  local numbers = struct.pack('<I8I8I8', member.session, member.done, member.deadline)
  changes['member:' .. member.secret] = numbers .. member.name
end

local function charge_of(writer) return tonumber(get('charge:' .. digits(writer))) or 0 end
local function charge(writer, weight)
  local total = charge_of(writer) + weight
  changes['charge:' .. digits(writer)] = total > 0 and digits(total)
  state.weight = state.weight + weight
end

local function leave(leavers)
  local avatars = {}
  for _, member in ipairs(leavers) do
    avatars['Avatar_' .. digits(member.session)] = true
    unlist('present', member.secret)
    emit('L', member.session, '')
  end
  for _, field in ipairs(redis.call('HKEYS', room)) do
    if field:sub(1, 6) == 'value:' and avatars[struct.unpack('<I4c0', field, 7)] and get(field) then
      local writer, weight = struct.unpack('<I8I8', get(field))
      charge(writer, -weight)
      changes[field] = false
    end
  end
end

-- INFO gives an error table if the ACL forbids it. A restart is then assumed.
local function may_have_restarted()
  local info = redis.pcall('INFO', 'server')
  return type(info) ~= 'string' or (tonumber(info:match('uptime_in_seconds:(%d+)')) or 0) < 60
end

local function remove_timed_out()
  -- If Redis itself was down, give every client time to reconnect.
  if now - state.swept > silence / 2 and may_have_restarted() then state.grace_until = now + silence end
  state.swept = now
  if now < state.grace_until then return end
  local silent = {}
  for who in secrets('present') do
    local member = load_member(who)
    if member and member.deadline < now and #silent < MAX_REMOVED_AT_ONCE then
      silent[#silent + 1], member.deadline = member, 0
      save_member(member)
      enlist('vanished', who)
      if #changes.vanished > max_remembered * #who then
        changes['member:' .. changes.vanished:sub(1, #who)] = false
        changes.vanished = changes.vanished:sub(#who + 1)
      end
    end
  end
  if #silent > 0 then leave(silent) end
end

-- An integer has 64 bits and Lua's numbers have 53, so integers are added in 32-bit halves.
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

-- Applies one post. Returns a word for the reason if the post is refused.
local function apply(session, request, key, values, weight, client_bytes, room_bytes)
  local stream = struct.unpack('<I4c0', key)
  local is_avatar = stream:match('^Avatar_[0-9]+$') == stream
  if is_avatar and stream ~= 'Avatar_' .. digits(session) then return 'avatar' end
  if request == 'p' then return emit('P', session, key .. values) end
  local old = get('value:' .. key)
  local writer, old_weight = session, 0
  if old then writer, old_weight = struct.unpack('<I8I8', old) end
  if request == 'a' then
    local why
    values, why = sum(old and old:sub(17), values)
    if why then return why end
  end
  if weight > old_weight then
    if charge_of(session) - (writer == session and old_weight or 0) + weight > client_bytes then return 'client' end
    if state.weight - old_weight + weight > room_bytes then return 'room' end
  end
  if writer ~= session or weight ~= old_weight then
    charge(session, weight)
    charge(writer, -old_weight)
  end
  changes['value:' .. key] = struct.pack('<I8I8', session, weight) .. values
  if not is_avatar then state.lasting = 1 end
  emit('C', session, key .. values)
end

local function welcome(session)
  local users, entries, fields = {}, {}, redis.call('HGETALL', room)
  for who in secrets('present') do
    local member = load_member(who)
    if member then users[#users + 1] = struct.pack('<I8', member.session) .. counted(member.name) end
  end
  for index = 1, #fields, 2 do
    if fields[index]:sub(1, 6) == 'value:' and changes[fields[index]] ~= false then
      entries[#entries + 1] = fields[index]:sub(7) .. fields[index + 1]:sub(17)
    end
  end
  return struct.pack('<c1I8I4', 'W', session, #users) .. table.concat(users)
    .. struct.pack('<I4', #entries) .. table.concat(entries)
end

local verbs = {}

function verbs.join(member)
  local name, sent, max_users = ARGV[FIRST], tonumber(ARGV[FIRST + 1]), tonumber(ARGV[FIRST + 2])
  local is_known = member and 1 or 0
  if not member or member.deadline == 0 then
    if #(get('present') or '') >= max_users * #secret then return { 'crowded' } end
    if member then
      unlist('vanished', secret)
    else
      state.last_session = state.last_session + 1
      member = { secret = secret, session = state.last_session, done = sent, name = name }
    end
    enlist('present', secret)
    emit('J', member.session, counted(name))
  end
  member.deadline = now + silence
  save_member(member)
  return { 'admitted', member.done, is_known, welcome(member.session) }
end

-- A call with no posts is a heartbeat. The reply lists each refusal as the post's index and a word for the reason.
function verbs.post(member)
  if not member or member.deadline == 0 then return { 'absent' } end
  local answer, place = { 'done' }, 0
  local client_bytes, room_bytes = tonumber(ARGV[FIRST]), tonumber(ARGV[FIRST + 1])
  for index = FIRST + 2, #ARGV, 3 do
    local request, number, weight = struct.unpack('<c1I8I8', ARGV[index])
    if number > member.done then
      member.done = number
      local why = apply(member.session, request, ARGV[index + 1], ARGV[index + 2], weight, client_bytes, room_bytes)
      if why then answer[#answer + 1] = { place, why } end
    end
    place = place + 1
  end
  member.deadline = now + silence
  save_member(member)
  return answer
end

function verbs.leave(member)
  if member and member.deadline > 0 then leave({ member }) else unlist('vanished', secret) end
  changes['member:' .. secret] = false
  return { 'left' }
end

local was_lasting = state.lasting
if math.abs(now - state.swept) >= silence / 20 then remove_timed_out() end
local answer = verbs[verb](load_member(secret))

-- Publications are numbered, so a subscriber can skip those that its welcome includes, and detect a gap. An empty
-- publication is the hub's heartbeat.
local is_publishing = #events > 0 or math.abs(now - state.published) >= silence / 5
if is_publishing then state.sequence, state.published = state.sequence + 1, now end
if answer[1] == 'admitted' then answer[#answer + 1] = state.sequence end
local is_renewing = state.lasting == 0 and now - state.renewed > RENEWAL
if is_renewing then state.renewed = now end

for index, name in ipairs(STATE) do numbers[index] = state[name] end
local words = { 'version', version, 'state', struct.pack(STATE_FORMAT, unpack(numbers, 1, #STATE)) }
for field, value in pairs(changes) do
  if value then
    words[#words + 1] = field
    words[#words + 1] = value
  else
    redis.call('HDEL', room, field)
  end
end
if state.lasting ~= was_lasting then redis.call('PERSIST', room) end
redis.call('HSET', room, unpack(words))
if is_renewing then redis.call('PEXPIRE', room, BARE_LIFETIME) end
-- Replicating the publication would count as a second write, and no client subscribes on a replica.
redis.set_repl(redis.REPL_NONE)
if is_publishing then redis.call('SPUBLISH', channel, struct.pack('<I8', state.sequence) .. table.concat(events)) end
return answer
