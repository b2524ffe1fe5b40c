-- An operator's latest order for one breaker. Of two orders, the one with the higher version is the later.
--
-- Release 0.1 takes any force in the key `order` for a standing one, so a timed force has its own key.

-- An order that has ended is kept this long, so that an instance that missed it cannot restore an
-- older force.
local KEPT_AFTER_ITS_END = 86400000

-- `lasts` is nil for a reset or a standing force.
local function store_order(report, version, command, lasts)
  local key = lasts and report.keys.timed or report.keys.order
  redis.call('HSET', key, 'version', version, 'command', command)
  if lasts then redis.call('HSET', key, 'ends', now + lasts) end
  if lasts or command == 'reset' then
    redis.call('PEXPIRE', key, (lasts or 0) + KEPT_AFTER_ITS_END)
  else
    redis.call('PERSIST', key)
  end
  announce(report.name)
end

local function latest_order(report)
  local standing = read_hash(report.keys.order, 'version', 'command')
  local timed = read_hash(report.keys.timed, 'version', 'command', 'ends')
  standing.version = standing.version or 0
  if not timed.version then return standing end
  if timed.version < standing.version then
    -- It must not outlive the reset that ended it.
    redis.call('DEL', report.keys.timed)
    return standing
  end
  -- A timed force replaces a standing one, which must not come back afterwards.
  if standing.command and standing.command ~= 'reset' then store_order(report, timed.version, 'reset') end
  return timed
end

-- Stores the order that the report gives, or puts back one that Redis has lost. Returns the latest.
local function settle_order(report)
  local order = latest_order(report)
  local version = report.order_version
  if report.is_new_order == 1 then version = math.max(now, order.version + 1, version + 1) end
  -- A timed force has the same version as the reset that it leaves in the other key.
  local is_later = version > order.version or version == order.version and report.lasts >= 0 and not order.ends
  if report.command == '' or not is_later then return order end
  store_order(report, version, report.command, report.lasts >= 0 and report.lasts or nil)
  return latest_order(report)
end
