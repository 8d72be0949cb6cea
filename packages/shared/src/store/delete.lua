-- Removes all of a run's keys, and leaves a marker that refuses its id for a while. Deleting comes first, so that a
-- Redis that is out of memory lets the script go on.
if redis.call('HEXISTS', KEYS[1], 'deleted') == 1 then return end
for _, key in ipairs(KEYS) do redis.call('UNLINK', key) end
redis.call('HSET', KEYS[1], 'deleted', ARGV[1])
redis.call('EXPIRE', KEYS[1], ARGV[2])
