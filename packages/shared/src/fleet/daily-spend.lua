-- One tenant's spend on one day. Money is in billionths of a dollar. A reservation is booked as spent at once and
-- corrected when it settles, so a holder that dies has paid in full, and no one has to clear up after it.
local totals_key, holds_key, leases_key = unpack(KEYS)
local order = cjson.decode(ARGV[1])
local usd_field, tokens_field = 'usd:' .. order.tenant, 'tokens:' .. order.tenant
local KEPT_SECONDS = 2 * 86400

local function book(usd, tokens)
  redis.call('HINCRBY', totals_key, usd_field, usd)
  redis.call('HINCRBY', totals_key, tokens_field, tokens)
  redis.call('EXPIRE', totals_key, KEPT_SECONDS)
end
local function hold_of(call)
  local stored = redis.call('HGET', holds_key, call)
  return stored and cjson.decode(stored)
end
local function booked()
  local totals = redis.call('HMGET', totals_key, usd_field, tokens_field)
  return tonumber(totals[1] or 0), tonumber(totals[2] or 0)
end
-- What is booked, less what live calls may still give back.
local function spent()
  local usd, tokens = booked()
  local live = redis.call('ZRANGEBYSCORE', leases_key, now, '+inf')
  for _, call in ipairs(live) do
    local hold = hold_of(call)
    usd, tokens = usd - hold.usd, tokens - hold.tokens
  end
  return usd, tokens, #live
end

if order.action == 'read' then return { spent() } end
if order.action == 'add' then return book(order.usd, order.tokens) end
if order.action == 'renew' then return redis.call('ZADD', leases_key, 'XX', now + order.leaseMs, order.call) end

local hold = hold_of(order.call)
if order.action == 'settle' then
  if not hold then return end
  local usd, tokens = order.usd, order.tokens
  if order.uncertain then tokens = math.max(tokens, hold.tokens) end
  if order.uncertain or order.unpriced then usd = math.max(usd, hold.usd) end
  book(usd - hold.usd, tokens - hold.tokens)
  redis.call('HDEL', holds_key, order.call)
  return redis.call('ZREM', leases_key, order.call)
end

-- What is left is 'reserve'. Returns {'granted', output}, {'wait'} or {'refused', cap, 1 if a new day would do}.
-- The client sends it again when the connection was lost before its reply.
if hold then return { 'granted', hold.output } end

local price, cap = order.price or { input = 0, output = 0 }, order.cap
local input_usd = math.ceil(order.input * price.input)
-- The output that fits beside the input, and the cap that bounds it.
local function room(usd, tokens)
  local by_tokens = (cap.tokens or math.huge) - tokens - order.input
  if not (order.price and cap.usd) then return by_tokens, 'tokens' end
  local usd_left = cap.usd - usd - input_usd
  local by_usd = usd_left < 0 and -1 or price.output > 0 and math.floor(usd_left / price.output) or math.huge
  if by_usd < by_tokens then return by_usd, 'usd' end
  return by_tokens, 'tokens'
end

local output = math.min(order.output, (room(booked())))
if output < order.output then
  local usd, tokens, live = spent()
  local room_alone, bound = room(usd, tokens)
  if room_alone < order.floor then return { 'refused', bound, room(0, 0) >= order.floor and 1 or 0 } end
  if live > 0 then return { 'wait' } end
end

hold = { usd = input_usd + math.ceil(output * price.output), tokens = order.input + output, output = output }
book(hold.usd, hold.tokens)
redis.call('HSET', holds_key, order.call, cjson.encode(hold))
redis.call('ZADD', leases_key, now + order.leaseMs, order.call)
redis.call('EXPIRE', holds_key, KEPT_SECONDS)
redis.call('EXPIRE', leases_key, KEPT_SECONDS)
return { 'granted', output }
