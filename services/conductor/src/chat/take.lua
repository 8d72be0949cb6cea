-- Gives a call the idempotency key of an earlier one with the same request, or else its own new one. A key's score is
-- the ticket of the call that holds it, or 0 once that has let go.
local calls_key = KEYS[1]
local own, ticket, highest, keep_ms = ARGV[1], ARGV[2], ARGV[3], ARGV[4]

local key = redis.call('ZRANGEBYSCORE', calls_key, 0, highest, 'LIMIT', 0, 1)[1] or own
redis.call('ZADD', calls_key, ticket, key)
redis.call('PEXPIRE', calls_key, keep_ms)
return key
