-- An operator's latest order for one breaker. Of two orders, the one with the higher version is the later.
--
-- A standing force or a reset is in the key `order`, and a timed force in the key `timed`.

-- An order that has ended is kept this long, so that an instance that missed it cannot restore an
-- older force.
local KEPT_AFTER_ITS_END = 86400000

-- `lasts` is nil for a reset or a standing force.
local function store_order(report, version, command, lasts)
  local key = lasts and report.keys.timed or report.keys.order
  -- The order that this one replaces must not come back when this one expires.
  redis.call('DEL', report.keys.timed, report.keys.order)
  redis.call('HSET', key, 'version', version, 'command', command)
  if lasts then redis.call('HSET', key, 'ends', now + lasts) end
  if lasts or command == 'reset' then
    redis.call('PEXPIRE', key, (lasts or 0) + KEPT_AFTER_ITS_END)
  end
  announce(report.name)
end

local function latest_order(report)
  local standing = read_hash(report.keys.order, 'version', 'command')
  local timed = read_hash(report.keys.timed, 'version', 'command', 'ends')
  standing.version = standing.version or 0
  -- Stored data may have a reset of the same version beside a timed force.
  return timed.version and timed.version >= standing.version and timed or standing
end

-- Stores the order that the report gives, or puts back one that Redis has lost. Returns the latest.
local function settle_order(report)
  local order = latest_order(report)
  local version = report.order_version
  if report.is_new_order == 1 then version = math.max(now, order.version + 1, version + 1) end
  if report.command == '' or version <= order.version then return order end
  store_order(report, version, report.command, report.lasts >= 0 and report.lasts or nil)
  return latest_order(report)
end
