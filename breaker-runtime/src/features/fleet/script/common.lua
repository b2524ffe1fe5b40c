-- The files of this folder make one script. All times are milliseconds on Redis's own clock.

local VOTE_LIFE = 3000 -- also how long an instance counts as live
local RECORD_LIFE = 60000 -- whatever is not an order expires after this long without a report

local fleet_key, instances_key, changes_key, scratch_key = unpack(KEYS, 1, 4)
local channel, id = ARGV[1], ARGV[2]
local quorum_share, quorum_at_least = tonumber(ARGV[3]), tonumber(ARGV[4])
local last_change_seen, is_first = tonumber(ARGV[5]), ARGV[6] == '1'

-- `exchange.lua` sets these.
local now, fleet

-- Reads a hash into a table. Fields that hold numbers become numbers, and missing ones are nil.
local function read_hash(key, ...)
  local values, hash = redis.call('HMGET', key, ...), {}
  for i, field in ipairs { ... } do hash[field] = tonumber(values[i]) or values[i] or nil end
  return hash
end

-- Renews or withdraws this instance's place in a set, and drops the places that have expired.
local function take_part(key, is_present, life)
  if is_present then
    redis.call('ZADD', key, now + life, id)
    redis.call('PEXPIRE', key, life)
  else
    redis.call('ZREM', key, id)
  end
  redis.call('ZREMRANGEBYSCORE', key, '-inf', now)
end

-- Has every instance ask about this breaker: at once if it hears the message, and otherwise when its
-- next exchange finds the name among the changes. Their numbers follow the clock, so that they still
-- rise after Redis has lost its data.
local function announce(name)
  fleet.last_change = math.max(now * 1000, fleet.last_change + 1)
  redis.call('ZADD', changes_key, fleet.last_change, name)
  redis.call('ZREMRANGEBYSCORE', changes_key, '-inf', (now - RECORD_LIFE) * 1000)
  redis.call('PEXPIRE', changes_key, RECORD_LIFE)
  -- A user need not have the right to the channel.
  redis.pcall('PUBLISH', channel, 'v1 ' .. name)
end
