-- Gives an assignment to one process, and everything it needs to work on it.
-- Returns {'stale'}, {'late'}, {'ended', outcome}, or {'claimed', crashes, journal, documents, recovered, last write}.
-- With a last write, the fence is not taken yet: the process's first write takes it, if it follows that one.
local journal_key = KEYS[5]
local agent, assignment, fence, outcome_key = take(), tonumber(take()), take(), take()
local events_channel, stop_channel, recovered_event = take(), take(), take()
local queued_at, delivery, may_wait, has_lapsed = take(), tonumber(take()), take() == '1', take() == '1'
local wanted = take_list()

local account = read_account(agent)
if account.assignment ~= assignment then return { 'stale' } end
local outcome = redis.call('HGET', documents_key, outcome_key)
if outcome then return { 'ended', outcome } end
-- A process that was frozen or cut off before it could claim must not take the agent from the one that replaced it.
if account.queuedAt == queued_at and account.delivery > delivery then return { 'late' } end

local recovered, follows = 0, false
if may_wait and not account.fence then
  follows = last_write(account)
-- The fence is already ours when the client sends this again after a lost connection.
elseif account.fence ~= fence then
  local totals = read_totals()
  if account.fence then
    account.crashes = (account.crashes or 0) + 1
    append_events(events_channel, { recovered_event })
    recovered = 1
  elseif has_lapsed and account.queuedAt ~= queued_at then
    -- The first holder died before its first write, and so left no fence.
    account.crashes = account.crashes or 1
  end
  evict(totals, account, stop_channel)
  raise_fence(totals, account, fence, queued_at, delivery)
  write_ledger(agent, account, totals)
end

local documents = {}
for index, key in ipairs(wanted) do documents[index] = redis.call('HGET', documents_key, key) end
return { 'claimed', account.crashes or 0, redis.call('LRANGE', journal_key, 0, -1), documents, recovered, follows }
