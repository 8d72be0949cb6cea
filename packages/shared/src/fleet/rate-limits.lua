-- One model's requests and tokens a minute. A call counts from its grant until a window after its end, so no window
-- at the provider can hold more than the limit, whenever in between the provider counts it.
local calls_key, sizes_key, line_key, waiters_key, lapses_key, shares_key = unpack(KEYS)
local order = cjson.decode(ARGV[1])
local window = order.windowMs
-- Calls in flight may give tokens back at any moment, and those ahead may leave, so a waiter asks again this often.
local SHORTEST_WAIT, WAIT_FOR_EACH_AHEAD, LONGEST_WAIT = 100, 20, window / 4
local MOST_SCANNED = 500

local function keep(...)
  for _, key in ipairs({ ... }) do redis.call('PEXPIRE', key, 2 * (window + order.leaseMs)) end
end
local function size_of(call) return tonumber(redis.call('HGET', sizes_key, call) or 0) end
local function count(call, tokens, ends)
  redis.call('HINCRBY', sizes_key, 'total', tokens - size_of(call))
  redis.call('HSET', sizes_key, call, tokens)
  redis.call('ZADD', calls_key, ends + window, call)
  keep(calls_key, sizes_key)
end
local function forget(call)
  if redis.call('ZREM', calls_key, call) == 0 then return end
  redis.call('HINCRBY', sizes_key, 'total', 0 - size_of(call))
  redis.call('HDEL', sizes_key, call)
end

if order.action == 'renew' then return count(order.call, order.tokens, now + order.leaseMs) end
if order.action == 'settle' then return count(order.call, order.tokens, now) end
if order.action == 'cancel' then return forget(order.call) end

-- What is left is 'take'. Returns {wait in ms or 0, 1 if it has just joined the line}.
-- The client sends it again when the connection was lost before its reply.
if redis.call('ZSCORE', calls_key, order.call) then return { 0, 0 } end

local function leave(ticket)
  redis.call('ZREM', line_key, ticket)
  redis.call('ZREM', lapses_key, ticket)
  redis.call('HDEL', waiters_key, ticket)
  if redis.call('EXISTS', line_key) == 0 then redis.call('DEL', shares_key) end
end
for _, call in ipairs(redis.call('ZRANGEBYSCORE', calls_key, '-inf', now)) do forget(call) end
for _, ticket in ipairs(redis.call('ZRANGEBYSCORE', lapses_key, '-inf', now)) do leave(ticket) end

local most_requests, most_tokens = order.limit.requests or math.huge, order.limit.tokens or math.huge
local is_new = not redis.call('ZSCORE', line_key, order.ticket)
if is_new then
  -- Fair queueing: a call's place is the share of the limit that its tenant has waiting before it. So a tenant with
  -- nothing waiting goes right behind the head of the line, however long the line is.
  local head = redis.call('ZRANGE', line_key, 0, 0, 'WITHSCORES')[2]
  local place = math.max((head or 0) + 1e-9, tonumber(redis.call('HGET', shares_key, order.tenant) or 0))
  redis.call('ZADD', line_key, place, order.ticket)
  redis.call('HSET', shares_key, order.tenant, place + math.max(1 / most_requests, order.tokens / most_tokens))
end

-- A call passes those ahead only if there is room for them too, so small calls cannot starve a large one.
local ahead = redis.call('ZRANK', line_key, order.ticket)
local function wait_for_requests()
  local counted = redis.call('ZCARD', calls_key)
  local excess = counted + ahead + 1 - most_requests
  if excess <= 0 then return 0 end
  if excess > counted then return LONGEST_WAIT end
  return redis.call('ZRANGE', calls_key, excess - 1, excess - 1, 'WITHSCORES')[2] - now
end
local function wait_for_tokens()
  if not order.limit.tokens then return 0 end
  local soon = SHORTEST_WAIT + WAIT_FOR_EACH_AHEAD * ahead
  if ahead > MOST_SCANNED then return soon end
  local excess = size_of('total') + order.tokens - most_tokens
  for _, ticket in ipairs(ahead > 0 and redis.call('ZRANGE', line_key, 0, ahead - 1) or {}) do
    excess = excess + redis.call('HGET', waiters_key, ticket)
  end
  if excess <= 0 then return 0 end
  if ahead > 0 or redis.call('ZCOUNT', calls_key, '(' .. (now + window), '+inf') > 0 then return soon end
  return redis.call('ZRANGE', calls_key, 0, 0, 'WITHSCORES')[2] - now
end

local wait = wait_for_requests()
if wait == 0 then wait = wait_for_tokens() end
if wait == 0 then
  leave(order.ticket)
  count(order.call, order.tokens, now + order.leaseMs)
  return { 0, 0 }
end

-- A waiter is in no process's hands, so its place lapses only once it is well overdue.
wait = math.ceil(math.min(wait, LONGEST_WAIT))
redis.call('HSET', waiters_key, order.ticket, order.tokens)
redis.call('ZADD', lapses_key, now + wait + 2 * order.leaseMs, order.ticket)
keep(line_key, waiters_key, lapses_key, shares_key)
return { wait, is_new and 1 or 0 }
