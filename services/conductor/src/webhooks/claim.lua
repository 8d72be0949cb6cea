-- Takes the tasks that are due, and keeps them from other conductors until the lease ends. Returns ids and tasks in turn.
local due_key, tasks_key = KEYS[1], KEYS[2]
local now, lease_end, most = ARGV[1], ARGV[2], ARGV[3]

local claimed = {}
for _, id in ipairs(redis.call('ZRANGEBYSCORE', due_key, '-inf', now, 'LIMIT', 0, most)) do
  local task = redis.call('HGET', tasks_key, id)
  if task then
    redis.call('ZADD', due_key, lease_end, id)
    table.insert(claimed, id)
    table.insert(claimed, task)
  else
    redis.call('ZREM', due_key, id)
  end
end
return claimed
