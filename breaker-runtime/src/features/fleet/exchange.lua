-- Takes one instance's report on one breaker, and answers with the fleet's view.

local VOTE_LIFE = 3000 -- also how long an instance counts as live
local START_WINDOW = 1250 -- a probe must start within this time after its lease is granted or renewed
local GRACE = 750 -- how much longer it lasts, so that a probe that starts late is reported in time
-- A busy instance that wants a lease stops the holders from renewing theirs. If its own probe has
-- failed, they may keep renewing until their leases are this old.
local LONGEST_PENALTY = 30000
local SILENCE = 1000 -- a running fleet never goes this long without a report
local COUNTING_TIME = 1500 -- after a silence, every live instance has reported by then
local STATE_LIFE = 60000 -- the state expires after this long without a report

local me = {}
for i = 3, #ARGV, 2 do me[ARGV[i]] = tonumber(ARGV[i + 1]) or ARGV[i + 1] end
for _, flag in ipairs { 'member', 'votes', 'probing', 'wants', 'busy', 'good', 'bad' } do
  me[flag] = me[flag] == 1
end

-- A round is a generation number. It changes when an outage ends or an operator gives an order.
-- `born` is when this record was created, so instances can tell that Redis has lost its data.
local saved = redis.call('GET', state_key)
local state = saved and cjson.decode(saved) or { born = now, round = now, recovered = 0, order = 0, last_report = 0 }

-- After Redis restarts, is flushed or stalls, no outage may start until every instance has had time
-- to report. Otherwise two failing instances that report first would look like a quorum.
if now - state.last_report > SILENCE then state.counted_by = now + COUNTING_TIME end
state.last_report = now

local function next_round(recovered)
  state.round, state.recovered, state.outage = math.max(now, state.round + 1), recovered, nil
  redis.call('DEL', votes_key, failers_key)
  announce()
end

-- Renews or withdraws this instance's place in a set, and counts those that have not expired.
local function count_present(key, present)
  if present then
    redis.call('ZADD', key, now + VOTE_LIFE, me.id)
    redis.call('PEXPIRE', key, VOTE_LIFE)
  else
    redis.call('ZREM', key, me.id)
  end
  redis.call('ZREMRANGEBYSCORE', key, '-inf', now)
  return redis.call('ZCARD', key)
end

local function take_verdict(outage)
  if not (outage.leases[me.id] and (me.good or me.bad)) then return end
  outage.leases[me.id] = nil
  if me.bad then
    outage.next_probe, outage.good, outage.failed = now + me.wait, 0, outage.failed + 1
    outage.leases, outage.last = {}, me.id
    redis.call('SADD', failers_key, me.id)
    announce()
  else
    outage.good = outage.good + 1
    if outage.good >= me.successes then next_round(1) end
  end
end

-- How long after the wait this instance may claim a lease. Busy instances claim first, and those
-- whose probes have failed claim last.
local function claim_delay(outage, has_failed)
  if outage.last == me.id then return 1200 end
  if has_failed then return 600 end
  return me.busy and 0 or 300
end

-- Gives, renews or lets lapse this instance's lease. Returns how soon it should ask again, or 0.
local function manage_lease(outage)
  local held = 0
  for id, lease in pairs(outage.leases) do
    if lease.expires > now then
      held = held + 1
    else
      outage.leases[id], outage.last, outage.free_since = nil, id, lease.expires
      outage.unused = math.min(outage.unused + 1, 12)
    end
  end

  local mine = outage.leases[me.id]
  if mine then
    if me.wants and now < mine.renew_until then mine.starts_until = now + START_WINDOW end
    -- No probe starts after `starts_until`, so one that gives no verdict cannot hold on for ever.
    mine.expires = (me.probing and now + START_WINDOW or mine.starts_until) + GRACE
  elseif me.wants then
    local has_failed = redis.call('SISMEMBER', failers_key, me.id) == 1
    local due = math.max(outage.next_probe, outage.free_since) + claim_delay(outage, has_failed)
    if now < due then return due - now end
    if held < me.probes then
      -- If a lease expires unused, the next lasts twice as long, so a quiet service still gets to
      -- probe.
      outage.leases[me.id] = {
        since = now, renew_until = now + START_WINDOW * (2 ^ outage.unused - 1),
        starts_until = now + START_WINDOW, expires = now + START_WINDOW + GRACE,
      }
    elseif me.busy then
      for _, lease in pairs(outage.leases) do
        lease.renew_until = math.min(lease.renew_until, lease.since + (has_failed and LONGEST_PENALTY or 0))
      end
    end
  end
  return 0
end

if me.order_version > order.version then store_order(me.order_version, me.order_command) end
if state.order ~= order.version then
  state.order = order.version
  next_round(0)
end
if state.outage then take_verdict(state.outage) end

-- A vote from an instance that has not yet heard how the last round ended is out of date.
local instances = count_present(instances_key, me.member)
local votes = count_present(votes_key, me.votes and me.round == state.round)
local quorum = math.max(me.quorum_at_least, math.ceil(instances * me.quorum_share / 10000))

if not state.outage and votes >= quorum and now >= state.counted_by then
  state.outage = {
    quorum = quorum, next_probe = now + me.wait, good = 0, failed = 0,
    leases = {}, free_since = 0, unused = 0,
  }
  announce()
elseif state.outage and votes < math.min(quorum, state.outage.quorum) then
  -- New instances raise the quorum but do not vote, which could end the outage. So this uses the
  -- lower of the current quorum and the one at the start of the outage.
  next_round(0)
end

local outage, view = state.outage, false
if outage then
  local ask_again = manage_lease(outage)
  local lease = outage.leases[me.id]
  local wait = math.max(0, outage.next_probe - now)
  local window_left = lease and math.max(0, lease.starts_until - now) or 0
  view = { votes, instances, wait, outage.failed, window_left, ask_again }
  redis.call('PEXPIRE', failers_key, STATE_LIFE)
end
redis.call('SET', state_key, cjson.encode(state), 'PX', STATE_LIFE)
return { state.born, state.round, state.recovered, order.version, order.command, view }
