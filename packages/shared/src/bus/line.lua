-- A job's place in a queue that tenants share: one behind its tenant's last job, or behind the head of the queue if
-- that is later. Tenants therefore take turns, however many jobs each has. Places are BullMQ priorities.
-- Returns {place, whether the queue is empty}. The place is 0 if the job is there already.
local places_key, prioritized_key, wait_key, job_key = KEYS[1], KEYS[2], KEYS[3], KEYS[4]
local tenant, last_place = ARGV[1], tonumber(ARGV[2])

local head = redis.call('ZRANGE', prioritized_key, 0, 0, 'WITHSCORES')[2]
local is_empty = not head and redis.call('EXISTS', wait_key) == 0
if job_key and redis.call('EXISTS', job_key) == 1 then return { 0, is_empty and 1 or 0 } end

local front
if head then
  front = math.floor(head / 2 ^ 32)
else
  -- Jobs that were given a place a moment ago may not have arrived yet.
  front = tonumber(redis.call('ZRANGE', places_key, -1, -1, 'WITHSCORES')[2] or 0)
  if front > last_place / 16 then
    redis.call('DEL', places_key)
    front = 0
  end
end

local place = math.min(math.max(front, tonumber(redis.call('ZSCORE', places_key, tenant) or 0)) + 1, last_place)
redis.call('ZADD', places_key, place, tenant)
return { place, is_empty and 1 or 0 }
