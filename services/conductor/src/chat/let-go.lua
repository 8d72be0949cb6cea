-- Lets go of a key, unless a later call has taken it over. Returns whether the caller still held it.
local calls_key = KEYS[1]
local key, ticket, is_offered = ARGV[1], ARGV[2], ARGV[3] == '1'

if tonumber(redis.call('ZSCORE', calls_key, key) or ticket) ~= tonumber(ticket) then return 0 end
if is_offered then redis.call('ZADD', calls_key, 'XX', 0, key) else redis.call('ZREM', calls_key, key) end
return 1
