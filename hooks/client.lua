-- Asks the corehour server over its socket. slurmctld holds its locks meanwhile, and is too large to fork.
local client = {}

local TIMEOUT_MS = 80
-- A hung server would cost every submission of a burst its whole timeout, so it is left alone for a while.
local TIMEOUTS_BEFORE_REST, REST_SECONDS = 3, 2
local UNAVAILABLE = "The accounting service is not answering. Try again in a few minutes."

local has_socket, socket = pcall(require, "socket")
local has_unix, unix = pcall(require, "socket.unix")
local timeouts, last_timeout = 0, 0

-- The settings as { ["section/key"] = value }.
function client.read_config(path)
    local config, section, file = {}, "", io.open(path)
    local text = file and file:read("*a") or ""
    for line in text:gsub("^\239\187\191", ""):gmatch("[^\n]+") do
        section = line:match("^%s*%[(.*)%]") or section
        local key, value = line:match("^%s*([%w_]+)%s*=%s*(%S.-)%s*$")
        if key then
            config[section .. "/" .. key] = value
        end
    end
    if file then
        file:close()
    end
    return config
end

-- An answer has `admitted`, `project` and `message`, and `failure` if the server gave none.
function client.failed(config, cause)
    local admitted = config["hooks/on_failure"] ~= "refuse" or config["bank/warn_only"] == "true"
    return { admitted = admitted, project = "", message = admitted and "" or UNAVAILABLE, failure = cause }
end

local function escape(character)
    return string.format("%%%02X", character:byte())
end

local function query(options)
    local pairs_of = {}
    for name, value in pairs(options) do
        local text = type(value) == "number" and string.format("%.0f", value) or tostring(value)
        if text ~= "" then
            pairs_of[#pairs_of + 1] = name .. "=" .. text:gsub("[^A-Za-z0-9._-]", escape)
        end
    end
    return table.concat(pairs_of, "&")
end

local function exchange(path, text, deadline)
    local connection = assert((type(unix) == "table" and unix.stream or unix)())
    local function step(method, argument)
        connection:settimeout(math.max(deadline - socket.gettime(), 0), "t")
        return connection[method](connection, argument)
    end
    local result, cause = step("connect", path)
    if result then
        result, cause = step("send", text)
    end
    if result then
        result, cause = step("receive", "*a")
    end
    connection:close()
    return result, cause
end

local function read_response(config, response)
    local status, body = response:match("^HTTP/1%.%d (%d+).-\r\n\r\n(.-)\n?$")
    local project, message = (body or ""):match("^([^\t]*)\t(.*)")
    if status == "200" and project then
        return { admitted = true, project = project, message = message }
    end
    -- A request that cannot be read is the job's doing. Admitting it would be a way round the policy.
    if status == "409" or status == "400" then
        return { admitted = config["bank/warn_only"] == "true", project = "", message = body }
    end
    return client.failed(config, "the server answered " .. (status and status .. " " .. body or "nonsense"))
end

local function admit(config, options, deadline)
    local path = (config["corehour/server"] or ""):match("^unix:(.+)")
    if not path then
        return client.failed(config, "the configuration has no server = unix:PATH under [corehour]")
    end
    if timeouts >= TIMEOUTS_BEFORE_REST and math.abs(socket.gettime() - last_timeout) < REST_SECONDS then
        return client.failed(config, path .. ": not asked, after " .. timeouts .. " timeouts")
    end
    local text = "GET /api/v1/admit?" .. query(options) .. " HTTP/1.0\r\nAccept: text/plain\r\n\r\n"
    local response, cause = exchange(path, text, deadline)
    if cause == "timeout" then
        timeouts, last_timeout = timeouts + 1, socket.gettime()
    else
        timeouts = 0
    end
    return response and read_response(config, response) or client.failed(config, path .. ": " .. cause)
end

-- All the questions about one job share one deadline.
function client.session(config)
    assert(has_socket and has_unix, "LuaSocket is not installed for Slurm's version of Lua")
    local deadline = socket.gettime() + (tonumber(config["hooks/timeout_ms"] or "") or TIMEOUT_MS) / 1000
    return { admit = function(options) return admit(config, options, deadline) end }
end

return client
