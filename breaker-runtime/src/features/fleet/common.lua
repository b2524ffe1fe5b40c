-- The start of both scripts. All times are milliseconds on Redis's own clock.

local order_key, state_key, instances_key, votes_key, failers_key = unpack(KEYS)
local channel, news = ARGV[1], ARGV[2]

local clock = redis.call('TIME')
local now = clock[1] * 1000 + math.floor(clock[2] / 1000)

local function announce()
  redis.call('PUBLISH', channel, news)
end

-- An operator's latest order. Of two orders, the one with the higher version is the later.
local stored = redis.call('HMGET', order_key, 'version', 'command')
local order = { version = tonumber(stored[1] or 0), command = stored[2] or '' }

local function store_order(version, command)
  order = { version = version, command = command }
  redis.call('HSET', order_key, 'version', version, 'command', command)
  if command == 'reset' then
    -- A reset is kept for a day, so that an instance that missed it cannot restore the older force.
    redis.call('EXPIRE', order_key, 86400)
  else
    redis.call('PERSIST', order_key)
  end
  announce()
end
