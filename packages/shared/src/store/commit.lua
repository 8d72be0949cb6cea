-- Stores one step of a run, if no other step came first. Returns 1, or 0 when the version has moved on.
local lifecycle_head, expected_version, step_id = take(), take(), take()
local events_channel, lifecycle_channel, stop_channel = take(), take(), take()
local fields, documents, events, turnovers = take_list(), take_list(), take_list(), take_list()

local version, last_step_id = unpack(redis.call('HMGET', state_key, 'version', 'step'))
-- The client sends a step again when the connection was lost before its reply.
if last_step_id == step_id then return 1 end
if (version or '0') ~= expected_version then return 0 end

call_with_list('HSET', state_key, fields)
call_with_list('HSET', documents_key, documents)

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
return 1
