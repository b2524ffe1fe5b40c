-- Takes one instance's reports, and answers with the fleet's view of each of those breakers.

local SILENCE = 1000 -- a running fleet never goes this long without an exchange
local COUNTING_TIME = 1500 -- after a silence, every live instance has reported by then

-- These are in the order in which `protocol.rs` sends them.
local KEY_NAMES = { 'order', 'timed', 'members', 'record', 'voters', 'queue' }

-- A report has these keys, and two arguments: its breaker's name, and fields of the form `name=value`.
local function read_report(index)
  local report = { keys = {}, name = ARGV[7 + 2 * index] }
  for i, name in ipairs(KEY_NAMES) do report.keys[name] = KEYS[4 + index * #KEY_NAMES + i] end
  for name, value in ARGV[8 + 2 * index]:gmatch('(%S+)=(%S*)') do report[name] = tonumber(value) or value end
  return report
end

local function view(report)
  local order = settle_order(report)
  local left = order.ends and math.max(0, order.ends - now) or -1
  return { order.version, order.command or '', left, settle_outage(report, order) }
end

if is_first then
  local missing, full = missing_rights()
  if full then return redis.error_reply(full) end
  if #missing > 0 then return redis.error_reply('NOPERM the user lacks the rights ' .. table.concat(missing, ' ')) end
end

local clock = redis.call('TIME')
now = clock[1] * 1000 + math.floor(clock[2] / 1000)
take_part(instances_key, true, VOTE_LIFE)

-- `born` is when this record was created, so instances can tell that Redis has lost its data.
fleet = read_hash(fleet_key, 'born', 'last_exchange', 'counted_by', 'last_change')
if not fleet.born then fleet = { born = now, last_exchange = 0, last_change = 0 } end
-- After Redis restarts, is flushed, stalls or steps its clock, no outage may start until every instance has had time
-- to report. Otherwise two failing instances that report first would look like a quorum.
if math.abs(now - fleet.last_exchange) > SILENCE then fleet.counted_by = now + COUNTING_TIME end

local changes, views = {}, {}
if fleet.last_change > last_change_seen then
  changes = redis.call('ZRANGEBYSCORE', changes_key, last_change_seen + 1, '+inf')
end
-- Damage to one breaker's keys must not stop the others. Its view is then the text of the error.
for index = 0, (#KEYS - 4) / #KEY_NAMES - 1 do
  local is_done, result = pcall(view, read_report(index))
  views[index + 1] = is_done and result or type(result) == 'table' and result.err or tostring(result)
end

redis.call('HSET', fleet_key, 'born', fleet.born, 'last_exchange', now, 'counted_by', fleet.counted_by, 'last_change', fleet.last_change)
redis.call('PEXPIRE', fleet_key, RECORD_LIFE)
return { fleet.born, fleet.last_change, changes, views }
