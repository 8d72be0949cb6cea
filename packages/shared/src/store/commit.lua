-- Stores one step of a run, if no other step came first. Returns 'stored', or why it was not.
local jobs_key, blobs_key = KEYS[5], KEYS[6]
local lifecycle_head, follows, step, needs = take(), take(), take(), take_list()
local events_channel, lifecycle_channel, stop_channel = take(), take(), take()
local fields, documents, events, turnovers, jobs = take_list(), take_list(), take_list(), take_list(), take_list()

local last_step = redis.call('HGET', state_key, 'step')
-- The client sends a step again when the connection was lost before its reply.
if last_step == step then return 'stored' end
local is_new = follows == ''
-- The key of a compacted or deleted run has no step, but is there.
if is_new and redis.call('EXISTS', state_key) == 1 or not is_new and last_step ~= follows then return 'overtaken' end
for _, key in ipairs(needs) do
  if redis.call('HEXISTS', documents_key, key) == 0 then return 'unfounded' end
end

call_with_list('HSET', state_key, fields)
call_with_list('HSET', documents_key, documents)
call_with_list('HSET', jobs_key, jobs)

-- What a new run takes over from an earlier one. Every agent with a journal has an account, by which it is found.
if is_new then redis.call('PERSIST', blobs_key) end
for index = 7, #KEYS do
  local agent = take()
  call_with_list('RPUSH', KEYS[index], take_list())
  write_ledger(agent, read_account(agent), read_totals())
end

-- Pairs of an agent and the one assignment that it may work on from now on; 0 for none.
if #turnovers > 0 then
  local totals = read_totals()
  for index = 1, #turnovers, 2 do
    local account = read_account(turnovers[index])
    evict(totals, account, stop_channel)
    account.crashes = nil
    account.assignment = tonumber(turnovers[index + 1])
    write_ledger(turnovers[index], account, totals)
  end
end

if #events > 0 then
  local payload = append_events(events_channel, events)
  if lifecycle_channel ~= '' then redis.call('PUBLISH', lifecycle_channel, lifecycle_head .. '\n' .. payload) end
end
return 'stored'
