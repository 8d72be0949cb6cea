-- The start of every script on a run. Money is in billionths of a dollar, so that it adds up exactly.
local state_key, events_key, documents_key, ledger_key = KEYS[1], KEYS[2], KEYS[3], KEYS[4]

local cursor = 0
local function take()
  cursor = cursor + 1
  return ARGV[cursor]
end
local function take_list()
  local items = {}
  for index = 1, tonumber(take()) do items[index] = take() end
  return items
end

-- Lua can unpack only a few thousand values at once.
local function call_with_list(command, key, items)
  local reply
  for first = 1, #items, 1000 do
    reply = redis.call(command, key, unpack(items, first, math.min(first + 999, #items)))
  end
  return reply
end

-- An event's seq is its place in the list, so there can be no hole. Returns what was published.
local function append_events(channel, events)
  local first_seq = call_with_list('RPUSH', events_key, events) - #events + 1
  local payload = first_seq .. '\n' .. table.concat(events, '\n')
  redis.call('PUBLISH', channel, payload)
  return payload
end

local function read_ledger(field, initial)
  local stored = redis.call('HGET', ledger_key, field)
  return stored and cjson.decode(stored) or initial
end
local function read_totals()
  return read_ledger('totals', { calls = 0, tokens = 0, usd = 0, holds = 0, heldTokens = 0, heldUsd = 0 })
end
local function read_account(agent)
  return read_ledger('agent:' .. agent, { calls = 0, input = 0, output = 0, cached = 0, lostTokens = 0, lostUsd = 0 })
end
local function write_ledger(agent, account, totals)
  redis.call('HSET', ledger_key, 'agent:' .. agent, cjson.encode(account), 'totals', cjson.encode(totals))
end

-- Turns the agent's reservation into spending. What is not known to be unspent is forfeited.
local function settle(totals, account, bill)
  local hold = account.hold
  if not hold then return end
  account.hold = nil
  totals.holds = totals.holds - 1
  totals.heldTokens = totals.heldTokens - hold.tokens
  totals.heldUsd = totals.heldUsd - hold.usd
  if bill.free then
    totals.calls = totals.calls - 1
    account.calls = account.calls - 1
  end

  local tokens, usd = (bill.input or 0) + (bill.output or 0), bill.usd or 0
  account.input = account.input + (bill.input or 0)
  account.output = account.output + (bill.output or 0)
  account.cached = account.cached + (bill.cached or 0)
  if bill.usd then account.usd = (account.usd or 0) + usd end
  if bill.uncertain then
    account.lostTokens = account.lostTokens + math.max(0, hold.tokens - tokens)
    tokens = math.max(tokens, hold.tokens)
  end
  if bill.uncertain or bill.unpriced then
    account.lostUsd = account.lostUsd + math.max(0, hold.usd - usd)
    usd = math.max(usd, hold.usd)
  end
  totals.tokens = totals.tokens + tokens
  totals.usd = totals.usd + usd
end

-- Takes the agent from whichever process holds it. That process's later writes are refused.
local function evict(totals, account, stop_channel)
  if account.fence then redis.call('PUBLISH', stop_channel, account.fence) end
  account.fence = nil
  settle(totals, account, { uncertain = true })
end

local function last_write(account)
  return (account.writer or '') .. ' ' .. (account.write or 0)
end
local function raise_fence(totals, account, fence, queued_at, delivery)
  account.fence, account.write = fence, 0
  account.queuedAt, account.delivery = queued_at, delivery
  totals.started = true
end
