-- Gives an assignment to one process, and everything it needs to work on it.
-- Returns {'stale'}, {'late'}, {'ended', outcome}, or {'claimed', crashes, journal, documents, recovered}.
local journal_key = KEYS[5]
local agent, assignment, fence, outcome_key = take(), tonumber(take()), take(), take()
local events_channel, stop_channel, recovered_event = take(), take(), take()
local queued_at, delivery = take(), tonumber(take())
local wanted = take_list()

local account = read_account(agent)
if account.assignment ~= assignment then return { 'stale' } end
local outcome = redis.call('HGET', documents_key, outcome_key)
if outcome then return { 'ended', outcome } end
-- A process that was frozen or cut off before it could claim must not take the agent from the one that replaced it.
if account.queuedAt == queued_at and account.delivery > delivery then return { 'late' } end

local recovered = 0
-- The fence is already ours when the client sends this again after a lost connection.
if account.fence ~= fence then
  local totals = read_totals()
  if account.fence then
    account.crashes = (account.crashes or 0) + 1
    append_events(events_channel, { recovered_event })
    recovered = 1
  end
  evict(totals, account, stop_channel)
  account.fence, account.write = fence, 0
  account.queuedAt, account.delivery = queued_at, delivery
  totals.started = true
  write_ledger(agent, account, totals)
end

local documents = {}
for index, key in ipairs(wanted) do documents[index] = redis.call('HGET', documents_key, key) end
return { 'claimed', account.crashes or 0, redis.call('LRANGE', journal_key, 0, -1), documents, recovered }
