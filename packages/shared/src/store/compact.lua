-- Puts a finished run's parcels in the place of its live keys. Returns 1, or 0 if it is no longer as it was read.
local archive_key, jobs_key = KEYS[5], KEYS[6]
local step, totals, documents, events = take(), take(), tonumber(take()), tonumber(take())
local format, head, parcels, journal_lengths = take(), take(), take_list(), take_list()
local journal_keys = {}

if redis.call('HGET', state_key, 'step') ~= step then return 0 end
if (redis.call('HGET', ledger_key, 'totals') or '') ~= totals then return 0 end
if redis.call('HLEN', documents_key) ~= documents or redis.call('LLEN', events_key) ~= events then return 0 end
for index, length in ipairs(journal_lengths) do
  journal_keys[index] = KEYS[6 + index]
  if redis.call('LLEN', journal_keys[index]) ~= tonumber(length) then return 0 end
end

-- Deleting comes first, so that a Redis that is out of memory lets the script go on.
redis.call('DEL', state_key, events_key, documents_key, ledger_key, jobs_key)
for _, key in ipairs(journal_keys) do redis.call('DEL', key) end
redis.call('HSET', state_key, 'format', format, 'archive', head)
call_with_list('HSET', archive_key, parcels)
return 1
