-- Whether one breaker's dependency is down for the whole fleet, and whose turn it is to probe.

-- An instance counts as sharing the breaker for this long after it has reported on it.
local MEMBER_LIFE = 30000
-- A success anywhere shows for this long that the dependency is not down for everyone.
local SUCCESS_LIFE = 5000

-- Two reports of one attempt give times that differ by less than this.
local JITTER = 250

local RECORD_FIELDS = { 'order', 'since', 'quorum', 'down', 'success', 'recovered', 'prober', 'attempt', 'cycle', 'failed' }

-- `since` is when the votes reached a quorum. It also identifies the outage.
local function count_votes(report, record, votes, instances)
  local quorum = math.max(quorum_at_least, math.ceil(instances * quorum_share / 10000))
  if record.since == 0 and votes >= quorum and now >= fleet.counted_by then
    record.since, record.quorum, record.attempt, record.failed = now, quorum, 0, 0
  end
  if report.success_age >= 0 and record.since > 0 and now - report.success_age > record.since then
    record.success = math.max(record.success, now - report.success_age)
  end
  if report.had_good_probe == 1 and record.since > 0 then record.recovered, record.success = record.since, now end
  -- New instances raise the quorum but do not vote, which must not end the outage.
  if votes < math.min(quorum, record.quorum) then record.since = 0 end

  local is_partial = record.success >= record.since and now - record.success < SUCCESS_LIFE
  local down = record.since > 0 and not is_partial and 1 or 0
  if down ~= record.down then announce(report.name) end
  record.down = down
end

-- Busy voters queue by when each would probe if it were alone. Returns the age and the cycle of
-- their latest attempt and this instance's place, or false if it is not in the queue.
local function take_turns(report, record, votes)
  local queue = report.keys.queue
  if not (votes and report.is_busy == 1) then
    redis.call('ZREM', queue, id)
    return false
  end
  local attempt = now - report.attempt_age
  -- Each report is delayed a little differently, and that must not reorder the queue.
  redis.call('ZADD', queue, report.is_new_vote == 1 and 'CH' or 'NX', attempt + report.cycle, id)
  redis.call('PEXPIRE', queue, VOTE_LIFE)
  if attempt > record.attempt then
    record.prober, record.attempt, record.cycle = id, attempt, report.cycle
  elseif record.prober == id and report.is_new_vote == 1 then
    -- Its probe has ended. If that gave no verdict, it reports the attempt before, and the next is due.
    local has_no_verdict = attempt < record.attempt - JITTER
    record.cycle = has_no_verdict and 0 or report.cycle
    if has_no_verdict then record.attempt = now end
  end
  record.failed = math.max(record.failed, report.failed_probes)
  return { math.max(0, now - record.attempt), record.cycle, redis.call('ZRANK', queue, id) }
end

-- Returns the last outage that a probe ended, and the one that has a quorum now or else false.
local function settle_outage(report, order)
  local keys = report.keys
  take_part(keys.members, report.is_member == 1, MEMBER_LIFE)
  local record = read_hash(keys.record, unpack(RECORD_FIELDS))
  if record.order and record.order ~= order.version then
    redis.call('DEL', keys.record, keys.voters, keys.queue)
    record = {}
  end
  -- A vote from an instance that has not heard of the last order is out of date.
  local votes = report.attempt_age >= 0 and report.order_version == order.version
  if not (record.order or votes) then return 0, false end
  for _, field in ipairs(RECORD_FIELDS) do record[field] = record[field] or 0 end
  record.order = order.version
  -- If the clock has stepped back, a time that lay ahead would hold every instance until it came.
  for _, field in ipairs { 'since', 'success', 'attempt' } do record[field] = math.min(record[field], now) end

  for _, silent in ipairs(redis.call('ZRANGEBYSCORE', keys.voters, '-inf', now)) do
    redis.call('ZREM', keys.queue, silent)
  end
  take_part(keys.voters, votes, VOTE_LIFE)
  local vote_count = redis.call('ZCARD', keys.voters)
  -- One count has the instances that share other breakers, and the other those that left just now.
  local instances = math.min(redis.call('ZCARD', instances_key), redis.call('ZCARD', keys.members))
  count_votes(report, record, vote_count, instances)
  local turn = take_turns(report, record, votes)

  local flat = {}
  for i, field in ipairs(RECORD_FIELDS) do flat[2 * i - 1], flat[2 * i] = field, record[field] end
  redis.call('HSET', keys.record, unpack(flat))
  if vote_count > 0 then redis.call('PEXPIRE', keys.record, RECORD_LIFE) end
  return record.recovered, record.since > 0 and { record.since, record.down, vote_count, instances, record.failed, turn }
end
