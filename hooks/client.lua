-- Asks the corehour server without the program. slurmctld holds its locks meanwhile, and is too large to fork.
local client = {}

local TIMEOUT_MS = 80
-- A hung server would cost every submission of a burst its whole timeout, so it is left alone for a while.
local TIMEOUTS_BEFORE_REST, REST_SECONDS = 3, 2
local UNAVAILABLE = "The accounting service is not answering. Try again in a few minutes."

local has_socket, socket = pcall(require, "socket")
local has_unix, unix = pcall(require, "socket.unix")
local timeouts, last_timeout = 0, 0

-- The settings as { ["section/key"] = value }, with the section in lower case, as Slurm has a cluster.
function client.read_config(path)
    local config, section, file = {}, "", io.open(path)
    local text = file and file:read("*a") or ""
    for line in text:gsub("^\239\187\191", ""):gmatch("[^\n]+") do
        section = line:match("^%s*%[(.*)%]") or section
        local key, value = line:match("^%s*([%w_]+)%s*=%s*(%S.-)%s*$")
        if key then
            config[section:lower() .. "/" .. key] = value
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

-- Where to connect, as { path } or { host, port }, and the header that says who asks. Else nil and the cause.
local function find_server(config)
    local server = config["corehour/server"] or ""
    local path = server:match("^unix:(.+)")
    local host, port = server:match("^http://([%w.-]+):(%d+)/?$")
    if path then
        return { path }, ""
    end
    if not host then
        return nil, "the configuration has no server = unix:PATH or http://HOST:PORT under [corehour]"
    end
    if host ~= "localhost" and not host:match("^127%.%d+%.%d+%.%d+$") and config["corehour/insecure"] ~= "true" then
        return nil, "the token would go to " .. host .. " in clear; use a tunnel, or set insecure = true"
    end
    local file = io.open(config["corehour/token_file"] or "")
    local token = file and (file:read("*a") or ""):match("[%w_]+")
    if file then
        file:close()
    end
    if not token then
        return nil, "no token can be read from the token_file of [corehour]"
    end
    return { host, tonumber(port) }, "Authorization: Bearer " .. token .. "\r\n"
end

local function exchange(place, text, deadline)
    local connection = assert(place[2] and socket.tcp() or (type(unix) == "table" and unix.stream or unix)())
    local function step(method, ...)
        connection:settimeout(math.max(deadline - socket.gettime(), 0), "t")
        return connection[method](connection, ...)
    end
    local result, cause = step("connect", place[1], place[2])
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
    local place, header = find_server(config)
    if not place then
        return client.failed(config, header)
    end
    local path = table.concat(place, ":")
    if timeouts >= TIMEOUTS_BEFORE_REST and math.abs(socket.gettime() - last_timeout) < REST_SECONDS then
        return client.failed(config, path .. ": not asked, after " .. timeouts .. " timeouts")
    end
    local text = "GET /api/v1/admit?" .. query(options) .. " HTTP/1.0\r\nAccept: text/plain\r\n" .. header .. "\r\n"
    local response, cause = exchange(place, text, deadline)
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
