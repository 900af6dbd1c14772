#!/usr/bin/env bats
# The agent's own client for http://, against servers on loopback that work and that do not.
# shellcheck disable=SC2034,SC2094,SC2154 # start_server sets url; teardown reads others
load agent

AGENT=(agent --accounting off --state-folder state --as-host n1 --stagger-slot-size 0 --max-send-retries 0 --once --token-file token)

serve_with_token() {
	start_server --listen 127.0.0.1:0
	corehour token create --cluster hydra >token 2>/dev/null
}

# start_proxy: sets $proxy. The first part of a request's path says how the proxy behaves.
start_proxy() {
	python3 -c 'import http.client, http.server, sys, time
PAGE = b"<html><h1>Sorry</h1></html>"
class Proxy(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    def answer(self, status, body, length):
        self.send_response(status)
        self.send_header(*(("Content-Length", length) if length else ("Transfer-Encoding", "chunked")))
        self.end_headers()
        self.wfile.write(body)
    def do_POST(self):
        _, manner, path = self.path.split("/", 2)
        self.close_connection = True
        if manner == "rude":
            return
        form = self.rfile.read(int(self.headers["Content-Length"]))
        if manner.isdigit():
            return self.answer(int(manner), PAGE, len(PAGE))
        time.sleep({"slow": 1, "silent": 60}.get(manner, 0))
        server = http.client.HTTPConnection(sys.argv[1])
        server.request("POST", "/" + path, form, dict(self.headers))
        reply = server.getresponse()
        body = reply.read()
        if manner == "chunked":
            return self.answer(reply.status, b"".join(b"1\r\n%c\r\n" % byte for byte in body) + b"0\r\n\r\n", None)
        self.answer(reply.status, body[:-5] if manner == "cut" else body, len(body))
proxy = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Proxy)
print(proxy.server_port, flush=True)
proxy.serve_forever()' "${url#http://}" >port 2>proxy.log 3>&- &
	others=($!)
	eventually test -s port
	proxy=http://127.0.0.1:$(<port)
}

@test "batches wait while the server is down, and go to whichever of its addresses listens" {
	serve_with_token
	kill_server
	fails 1 "no answer from the server at $url: the connection was refused" "${AGENT[@]}" --server "$url"
	same "$(waiting)" 1
	restart_server --listen "${url#http://}"
	corehour "${AGENT[@]}" --server "http://localhost:${url##*:}/"
	same "$(waiting) $(agents cluster,host)" "0 hydra,n1"
}

@test "the server's refusal is passed on" {
	serve_with_token
	corehour token revoke 1
	fails 1 "the token is unknown, revoked or expired" "${AGENT[@]}" --server "$url"
	same "$(waiting)" 1
}

@test "a proxy's page or half an answer is no receipt" {
	serve_with_token
	start_proxy
	fails 1 "answered with the status 502" "${AGENT[@]}" --server "$proxy/502"
	fails 1 "answered with the status 400" "${AGENT[@]}" --server "$proxy/400"
	fails 1 "the server's answer cannot be read" "${AGENT[@]}" --server "$proxy/200"
	fails 1 "the connection broke off" "${AGENT[@]}" --server "$proxy/rude"
	fails 1 "the connection broke off" "${AGENT[@]}" --server "$proxy/cut"
	same "$(waiting)" 5
	corehour "${AGENT[@]}" --server "$proxy/chunked"
	same "$(waiting) $(agents host)" "0 n1"
}

@test "a slow server is waited for, but not for ever" {
	serve_with_token
	start_proxy
	fails 1 "it took too long" "${AGENT[@]}" --server "$proxy/silent"
	same "$(waiting)" 1
	corehour "${AGENT[@]}" --server "$proxy/slow"
	same "$(waiting) $(agents host)" "0 n1"
}
