-- Takes one instance's reports, and answers with the fleet's view of each of those breakers.

local SILENCE = 1000 -- a running fleet never goes this long without an exchange
local COUNTING_TIME = 1500 -- after a silence, every live instance has reported by then

-- These are in the order in which `protocol.rs` sends them.
local KEY_NAMES = { 'order', 'timed', 'members', 'record', 'voters', 'queue' }
local NUMBER_NAMES = {
  'is_new_order', 'order_version', 'lasts', 'is_member', 'is_busy', 'is_new_vote',
  'attempt_age', 'cycle', 'failed_probes', 'success_age', 'had_good_probe',
}

local function read_report(index)
  local first_key, first_argument = 4 + index * #KEY_NAMES, 6 + index * (2 + #NUMBER_NAMES)
  local report = { keys = {}, name = ARGV[first_argument + 1], command = ARGV[first_argument + 2] }
  for i, name in ipairs(KEY_NAMES) do report.keys[name] = KEYS[first_key + i] end
  for i, name in ipairs(NUMBER_NAMES) do report[name] = tonumber(ARGV[first_argument + 2 + i]) end
  return report
end

local function view(report)
  local order = settle_order(report)
  local left = order.ends and math.max(0, order.ends - now) or -1
  return { order.version, order.command or '', left, settle_outage(report, order) }
end

if is_first then
  local missing = missing_rights()
  if #missing > 0 then return redis.error_reply('NOPERM the user lacks the rights ' .. table.concat(missing, ' ')) end
end

local clock = redis.call('TIME')
now = clock[1] * 1000 + math.floor(clock[2] / 1000)
take_part(instances_key, true, VOTE_LIFE)

-- `born` is when this record was created, so instances can tell that Redis has lost its data.
fleet = read_hash(fleet_key, 'born', 'last_exchange', 'counted_by', 'last_change')
if not fleet.born then fleet = { born = now, last_exchange = 0, last_change = 0 } end
-- After Redis restarts, is flushed or stalls, no outage may start until every instance has had time
-- to report. Otherwise two failing instances that report first would look like a quorum.
if now - fleet.last_exchange > SILENCE then fleet.counted_by = now + COUNTING_TIME end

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
