-- Puts tasks in the place of one, if that is still as it was read; an empty text stands for none. Returns whether it was.
local due_key, tasks_key = KEYS[1], KEYS[2]
local id, as_read = ARGV[1], ARGV[2]

if (redis.call('HGET', tasks_key, id) or '') ~= as_read then return 0 end
redis.call('HDEL', tasks_key, id)
redis.call('ZREM', due_key, id)
for index = 3, #ARGV, 3 do
  if redis.call('HSETNX', tasks_key, ARGV[index], ARGV[index + 1]) == 1 then
    redis.call('ZADD', due_key, ARGV[index + 2], ARGV[index])
  end
end
return 1
