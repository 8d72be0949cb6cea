-- A fair semaphore. Holders and waiters stand in one line, and the first `limit` of them hold a slot.
-- A place lapses unless it is renewed, so a dead process frees its own. Returns the tickets, of those given, that hold.
local line_key, leases_key, turns_key = unpack(KEYS)
local action, limit, lease_ms, channel = ARGV[1], tonumber(ARGV[2]), tonumber(ARGV[3]), ARGV[4]
-- A waiter whose turn has come must answer this soon, or a dead process's waiters would come to hold every slot.
local ANSWER_MS = 1000

local function leave(ticket)
  local place = redis.call('ZRANK', line_key, ticket)
  redis.call('ZREM', line_key, ticket)
  redis.call('ZREM', leases_key, ticket)
  if redis.call('EXISTS', line_key) == 0 then redis.call('DEL', turns_key) end
  if place and place < limit then
    local promoted = redis.call('ZRANGE', line_key, limit - 1, limit - 1)[1]
    if promoted then
      redis.call('ZADD', leases_key, 'LT', now + ANSWER_MS, promoted)
      redis.call('PUBLISH', channel, promoted)
    end
  end
end

-- Tenants take turns: a ticket goes behind its own tenant's last, or else right behind the holders.
local function join(ticket)
  local tenant = string.match(ticket, ':(.*)')
  local last_holder = math.min(limit, redis.call('ZCARD', line_key)) - 1
  local front = redis.call('ZRANGE', line_key, last_holder, last_holder, 'WITHSCORES')[2]
  local place = math.max(tonumber(front or 0), tonumber(redis.call('HGET', turns_key, tenant) or 0)) + 1
  redis.call('ZADD', line_key, place, ticket)
  redis.call('HSET', turns_key, tenant, place)
end

if action == 'leave' then
  leave(ARGV[5])
  return {}
end

-- If nobody at all has renewed for half a lease, Redis itself was probably away. Holders get that long to come back.
local latest = redis.call('ZRANGE', leases_key, -1, -1, 'WITHSCORES')[2]
if latest and tonumber(latest) < now + lease_ms / 2 then
  for _, ticket in ipairs(redis.call('ZRANGE', line_key, 0, limit - 1)) do
    redis.call('ZADD', leases_key, now + lease_ms / 2, ticket)
  end
end

for index = 5, #ARGV do
  if redis.call('ZADD', leases_key, now + lease_ms, ARGV[index]) == 1 then join(ARGV[index]) end
end
for _, lapsed in ipairs(redis.call('ZRANGEBYSCORE', leases_key, '-inf', now)) do leave(lapsed) end

local holding = {}
for index = 5, #ARGV do
  if redis.call('ZRANK', line_key, ARGV[index]) < limit then holding[#holding + 1] = ARGV[index] end
end
return holding
