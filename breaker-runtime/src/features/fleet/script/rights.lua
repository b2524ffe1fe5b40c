-- Tries each command that the script may need, so that a missing right shows before an outage does.

local function missing_rights()
  local key, missing = scratch_key, {}
  for _, call in ipairs {
    { 'TIME' }, { 'HMGET', key, 0 }, { 'HSET', key, 0, 0 }, { 'PEXPIRE', key, 1 },
    { 'ZADD', key, 0, 0 }, { 'ZCARD', key }, { 'ZRANGEBYSCORE', key, 0, 0 }, { 'ZRANK', key, 0 },
    { 'ZREM', key, 0 }, { 'ZREMRANGEBYSCORE', key, 0, 0 }, { 'DEL', key },
  } do
    local answer = redis.pcall(unpack(call))
    local error = type(answer) == 'table' and answer.err or ''
    -- Redis checks its memory only until a script has written, so the next command would hide this.
    if error:find('OOM') then return missing, error end
    -- Redis has no code for this inside a script, and its words differ between versions.
    if error:find('permission') or error:find("can't run") then table.insert(missing, '+' .. call[1]:lower()) end
  end
  return missing
end
