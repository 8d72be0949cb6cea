-- The one way for an agent to write: settles its last call, journals, and reserves its next call, all behind its fence.
-- Returns {'fenced'}, {'ok'}, or the reservation's reply.
-- With a mailbox, it also posts the outcome there, as `Mailbox.post` does.
local journal_key, mailbox_key = KEYS[5], KEYS[6]
local agent, fence, write, events_channel = take(), take(), tonumber(take()), take()
local order = cjson.decode(take())
local entries, events, documents = take_list(), take_list(), take_list()

local account = read_account(agent)
-- The client sends a write again when the connection was lost before its reply.
if account.writer == fence and account.write == write and (account.fence == fence or order.release) then
  return account.reply
end
local totals, claim = read_totals(), order.claim
if claim and not account.fence and account.assignment == claim.assignment and last_write(account) == claim.follows then
  raise_fence(totals, account, fence, claim.queuedAt, claim.delivery)
end
-- A write that does not follow the last one would leave a hole in the journal: a failover has lost that one.
if account.fence ~= fence or account.write ~= write - 1 then return { 'fenced' } end

local function reserve(want)
  -- A call in flight is given back if the provider turns it away.
  if totals.calls >= want.limit.calls then return totals.holds > 0 and { 'wait' } or { 'refused', 'modelCalls' } end

  -- The output that fits beside the input, and the cap that bounds it.
  local function room(held_tokens, held_usd)
    local by_tokens = want.limit.tokens - totals.tokens - held_tokens - want.input
    if not want.price then return by_tokens, 'tokens' end
    local usd_left = want.limit.usd - totals.usd - held_usd - math.ceil(want.input * want.price.input)
    local by_usd = usd_left < 0 and -1 or want.price.output > 0 and math.floor(usd_left / want.price.output) or by_tokens
    if by_usd < by_tokens then return by_usd, 'usd' end
    return by_tokens, 'tokens'
  end

  local room_alone, cap = room(0, 0)
  if room_alone < want.floor then return { 'refused', cap } end
  local output = math.min(want.output, (room(totals.heldTokens, totals.heldUsd)))
  if output < want.output and totals.holds > 0 then return { 'wait' } end

  local usd = want.price and math.ceil(want.input * want.price.input) + math.ceil(output * want.price.output) or 0
  account.hold = { tokens = want.input + output, usd = usd }
  account.model = want.model
  account.calls = account.calls + 1
  totals.calls = totals.calls + 1
  totals.holds = totals.holds + 1
  totals.heldTokens = totals.heldTokens + account.hold.tokens
  totals.heldUsd = totals.heldUsd + usd
  return { 'granted', output, totals.calls, totals.tokens, totals.usd }
end

if order.bill then settle(totals, account, order.bill) end
call_with_list('RPUSH', journal_key, entries)
call_with_list('HSET', documents_key, documents)
if order.cleared then account.crashes = nil end
if #events > 0 then append_events(events_channel, events) end
if order.release then
  settle(totals, account, { uncertain = true })
  account.fence = nil
end
if mailbox_key then redis.call('XADD', mailbox_key, '*', 'mail', take()) end

account.writer, account.write = fence, write
account.reply = order.want and reserve(order.want) or { 'ok' }
write_ledger(agent, account, totals)
return account.reply
