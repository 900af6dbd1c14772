#!/usr/bin/env bats
# The server on a port: who is asking, what they may do, other clusters, and its limits.
# shellcheck disable=SC2154,SC2030,SC2031,SC2034 # bank.bash sets url and server, and ends the others; each test has its own variables
# This suite runs on both engines.
load share

site() {
	log corehour.conf '[corehour]' 'tz = UTC' "munge_socket = ${munged:-/nonexistent}" '[server]' 'administrators = boss' 'schedulers = hooks' \
		'auditors = ada, max' "$@"
	quietly project add physics --member alice,bob --manager mia
	quietly project add chem
	quietly bank deposit physics 1000 --since 2025
	log runs 'JobID|Cluster|User|Group|Account|JobName|State|Submit|Start|End|NCPUS|TotalCPU' \
		'6|c|alice|staff|physics|mine|COMPLETED|1740996000|1740996000|1740999600|2|01:00:00' \
		'7|c|bob|staff|physics|secret|COMPLETED|1740996000|1740996000|1740999600|77|01:00:00'
	quietly import runs
	start_server --listen 127.0.0.1:0
}

new_token() { corehour token create "$@" 2>/dev/null; }
get() { curl -s --noproxy '*' "${@:2}" "$url$1"; }
status_of() { get "$@" -o /dev/null -w '%{http_code}'; }
whoami_with() { get /api/v1/whoami "$@" | jq -r '(.[0] | "\(.user) \(.role) \(.proof)")? // "nobody"'; }

@test "every operation has a stated permission, and no question gives another's job away" {
	site
	python3 "$BATS_TEST_DIRNAME/server_access.py" "$COREHOUR" "$url"
}

@test "a member is told whether a sum is the project's or their own, and dates are the site's" {
	site
	COREHOUR_TOKEN=$(new_token --user alice)
	export COREHOUR_TOKEN
	fails 0 "only your own jobs" report --by project,state
	fails 0 "your projects' totals" report --by project
	same "$(csv report core_hours --project physics --tz Asia/Kolkata --since 2025-03-04 --until 2025-03-05)" 0
	same "$(rows kind bank statement physics --tz Asia/Kolkata --since 2025-03-04)" "opening closing"
	same "$(rows amount bank quote --project physics --cores 2 --time 1:00:00)" 2
}

@test "without an identity only /healthz and the sign-in page answer" {
	local path
	site
	same "$(get /healthz) $(status_of /)" "ok 200"
	[[ $(get /) == *"corehour login"* ]]
	for path in /metrics /app.js /api/v1/openapi.json /api/v1/report /nothing '/login?code=guess'; do same "$(status_of "$path")" 401; done
	same "$(whoami_with -H 'X-Remote-User: boss' -H 'Corehour-Proxy-Secret: ')" nobody
	fails 4 "nothing here proves who you are" balance --server "$url"
	grep -q 'nobody: /metrics: 401' server.log
}

@test "a token is kept only as a hash, and is revoked with all that was made with it" {
	local link
	site
	new_token --user alice --label laptop >token
	same "$(corehour whoami --server "$url" --token-file token --csv -n)" alice,user,token
	sql 'SELECT * FROM tokens' >rows
	run ! grep -rqa "$(cut -d_ -f2 token)" --exclude token .
	link=$(COREHOUR_TOKEN=$(<token) corehour login --server "$url" 2>/dev/null)
	same "$(whoami_with -H "Authorization: Bearer ${link#*=}")" nobody
	same "$(status_of "${link#"$url"}" -c jar) $(status_of "${link#"$url"}")" "303 401"
	grep -q '^#HttpOnly' jar
	same "$(whoami_with -b jar)" "alice user session"
	same "$(status_of /api/v1/token-create -b jar -d label=x)" 403
	quietly token revoke 1
	same "$(whoami_with -b jar)" nobody
	fails 4 "unknown, revoked or expired" whoami --server "$url" --token-file token
	new_token --user alice --until "$(($(date +%s) + 2))" >token
	sleep 2
	fails 4 "unknown, revoked or expired" whoami --server "$url" --token-file token
}

@test "a token goes to another host in clear only when told to" {
	site
	new_token --user alice >token
	# This address is this machine, but is not known to be.
	fails 2 "in clear" whoami --server "${url/127.0.0.1/0.0.0.0}" --token-file token
	fails 2 "in clear" token create --server "${url/127.0.0.1/0.0.0.0}"
	same "$(corehour whoami --server "${url/127.0.0.1/0.0.0.0}" --token-file token --insecure -n -o user)" alice
	same "$(http_proxy=http://127.0.0.1:1 no_proxy='' corehour whoami --server "$url" --token-file token -n -o user)" alice
}

@test "real munged proves a user, for that one request alone" {
	local folder digest credential
	folder=$(mktemp -d)
	chmod 755 "$folder"
	(umask 077 && head -c 128 /dev/urandom >"$folder/key")
	munged=$folder/socket
	PATH=$PATH:/usr/sbin munged --foreground --force --key-file "$folder/key" --socket "$munged" --pid-file "$folder/pid" \
		--seed-file "$folder/seed" 2>/dev/null 3>&- &
	others=($!)
	until munge -n -S "$munged" >/dev/null 2>&1; do kill -0 $!; sleep 0.05; done
	site
	same "$(corehour whoami --server "$url" --csv -n)" "$(id -un),administrator,munge"
	if ((EUID == 0)); then
		cp "$COREHOUR" corehour.conf "$folder"
		same "$(setpriv --reuid 1 --regid 1 --clear-groups "$folder/corehour" --config "$folder/corehour.conf" whoami \
			--server "$url" --csv -n)" "$(id -un 1),user,munge"
	fi
	digest=$(printf 'corehour\nGET\nbalance\nproject=physics\n' | sha256sum | cut -d' ' -f1)
	sign() { credential="Authorization: Munge $(munge -S "$munged" -s "$digest")"; }
	sign
	same "$(status_of '/api/v1/balance?project=physics' -H "$credential") $(status_of '/api/v1/balance?project=physics' -H "$credential")" "200 401"
	sign
	[[ $(get '/api/v1/balance?project=chem' -H "$credential") == *"made for another request"* ]]
	rm -r "$folder"
}

@test "behind real nginx: TLS, and a sign-on proxy that must prove itself" {
	local port
	port=$(python3 -c 'import socket; s = socket.create_server(("127.0.0.1", 0)); print(s.getsockname()[1])')
	echo a-secret-of-some-length >secret
	site "url = https://localhost:$port" 'proxy_user_header = X-Remote-User' "proxy_secret_file = $PWD/secret"
	openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -keyout key.pem -out cert.pem 2>/dev/null
	echo 'boss:{PLAIN}word' >passwords
	cat >nginx.conf <<-END
		daemon off; master_process off; pid $PWD/nginx.pid; events {}
		http { access_log off; $(for each in client_body proxy fastcgi uwsgi scgi; do echo "${each}_temp_path $PWD/temp;"; done)
			server { listen 127.0.0.1:$port ssl; ssl_certificate cert.pem; ssl_certificate_key key.pem;
				location / { proxy_pass $url; }
				location /sso/ { proxy_pass $url/; auth_basic site; auth_basic_user_file passwords;
					proxy_set_header X-Remote-User \$remote_user; proxy_set_header Corehour-Proxy-Secret $(<secret); } } }
	END
	"$HELPERS/tools/nginx" -e stderr -c "$PWD/nginx.conf" 3>&- &
	others=($!)
	until [[ -s nginx.pid ]]; do kill -0 $!; sleep 0.05; done
	new_token --user alice >token
	same "$(whoami_with -H 'X-Remote-User: boss') $(whoami_with -H 'X-Remote-User: boss' -H 'Corehour-Proxy-Secret: guess')" "nobody nobody"
	same "$(whoami_with -H 'X-Remote-User: root' -H "Corehour-Proxy-Secret: $(<secret)")" nobody
	url=https://localhost:$port
	export no_proxy=localhost
	fails 1 "certificate" whoami --server "$url" --token-file token
	export CURL_CA_BUNDLE=$PWD/cert.pem
	same "$(corehour whoami --server "$url" --token-file token -n -o user)" alice
	[[ $(get "$(corehour login 2>/dev/null | sed "s|^$url||")" -i) == *"; Secure"* ]]
	url=$url/sso
	same "$(whoami_with -u boss:word -H 'X-Remote-User: mia')" "boss administrator proxy"
	same "$(status_of /api/v1/bank-deposit -u boss:word -d project=chem -d amount=1)" 403
}

@test "the API names a mistyped parameter, joins lists, and gives CSV and notes" {
	site
	export header
	header="Authorization: Bearer $(new_token)"
	[[ $(get '/api/v1/report?usr=alice' -H "$header") == *'no parameter \"usr\"'* ]]
	same "$(get '/api/v1/report?user=alice&user=bob&tree=false&fields=core_hours&csv=true' -H "$header" | xargs)" "core_hours 79"
	same "$(get '/api/v1/report?by=user' -H "$header" | jq -c .)" "$(corehour report --by user --json 2>/dev/null | jq -c .)"
	same "$(status_of '/api/v1/balance?project=nope' -H "$header")" 422
	[[ $(get /api/v1/share -i -H "$header") == *"Corehour-Notes: the size of c is not known"* ]]
	same "$(get /api/v1/openapi.json -H "$header" | jq -c '.paths["/api/v1/bank-transfer"].post.requestBody.content[].schema.properties | keys')" \
		'["amount","csv","id","note","project","target","tz"]'
}

@test "promtool passes /metrics, whatever the names" {
	three_groups
	stand_ins
	flood '70 71 carol chem RUN 2' $'80 80 eve a"b\\c PEND'
	quietly sync
	quietly bank deposit chem 100
	printf 'JobID|Cluster|Account|State|Start|End|NCPUS\n1|old|x\xff|COMPLETED|1740000000|1740000060|1\n2|old|x\xfe|COMPLETED|1740000000|1740000060|1\n' >odd
	quietly import odd
	log typed 'JobID|Cluster|Account|State|Start|End|AllocTRES' '3|old|chem|COMPLETED|1740000000|1740000060|cpu=1,gres/gpu:a100=2,gres/gpu=3'
	quietly import typed
	quietly cluster set old --gpus 10,a100=8
	start_server --listen 127.0.0.1:0
	get /metrics -H "Authorization: Bearer $(new_token --metrics)" >series
	"$HELPERS/tools/promtool" check metrics <series
	same "$(grep -v '^#' series | sed 's/ [^ ]*$//' | sort | uniq -d)" ""
	for line in 'used_core_seconds{cluster="c",project="physics"} 691200' 'queue_jobs{cluster="c",state="waiting"} 37' \
		'queue_cores{cluster="c",state="running"} 4' 'capacity_cores{cluster="c"} 8' 'share_ratio{cluster="c",project="bio"} 0.5' \
		'used_gpu_type_seconds{cluster="old",project="chem",gpu_type="a100"} 120' \
		'used_gpu_type_seconds{cluster="old",project="chem",gpu_type="(untyped)"} 60' \
		'capacity_gpus{cluster="old",gpu_type="a100"} 8' 'capacity_gpus{cluster="old",gpu_type="(untyped)"} 2' \
		'balance_credits{project="chem"} 100' 'data_age_seconds{cluster="old"} '; do
		grep -qF "corehour_$line" series
	done
}

@test "an import through the server says and stores the same as a local one" {
	"$ROOT/examples/make-sacct-log" 40000 >year 2>/dev/null
	start_server --listen 127.0.0.1:0
	for log in year "$SACCT" "$SLURM"/*.json "$PBS" "$GRID_ENGINE" "$WRITTEN/lsb.acct" "$SACCT" corehour.conf; do
		same "$(corehour import "$log" 2>&1; echo $?)" "$(corehour --db local.db import "$log" 2>&1; echo $?)"
	done
	cmp <(everything) <(everything --db local.db)
	same "$(sql 'SELECT count(*) FROM uploads')" 0
	new_token --cluster lab >token
	fails 4 'of the cluster "alpha", not "lab"' import year --server "$url" --token-file token
	fails 0 "29 unchanged" import "$SACCT" --server "$url" --token-file token
	[[ $(get /api/v1/import-part -H "Authorization: Bearer $(<token)" -d upload=x -d runs=AmEAAQEBAf___w) == *damaged* ]]
}

@test "another cluster syncs, holds and orders its queue with a token and no store" {
	three_groups
	stand_ins
	ln -s bmod bin/bstop
	touch answers/bstop
	printf '[bank]\nhold_waiting = true\n' >>corehour.conf
	quietly project add poor --member eve
	quietly bank deposit poor 1
	for project in physics chem bio; do quietly project set "$project" --member '*'; done
	start_server --listen 127.0.0.1:0
	new_token --cluster c >token
	there() { COREHOUR_DB=/nonexistent/store corehour --server "$url" --token-file token "$@" 2>>messages; }
	flood '70 71 carol chem RUN' '80 80 eve poor PEND'
	head -1 "$WRITTEN/lsb.acct" >lsb.acct
	same "$(there sync --since 2024)" "c: 1 new, 0 updated, 2 running, 37 waiting, 1 held"
	grep -qx 'bstop 80' answers/calls
	same "$(there sync --since 2024 --csv -n | cut -d, -f2) $(projects running)" "0 0 2 0 0"
	same "$(there share apply --dry-run --csv)" "$(corehour --db "$COREHOUR_DB" share apply --dry-run --csv 2>/dev/null)"
	same "$(there share apply) / $(there share apply)" "c: 37 waiting, 37 placed, 37 changed / c: 37 waiting, 37 placed, 0 changed"
	run -4 there sync --as-cluster d
	fails 1 'already stored under the cluster "c"' sync --as-cluster d --since 2024
}

@test "it keeps sync and share apply running, and SIGTERM ends all three" {
	local children
	three_groups
	stand_ins
	flood
	start_server --sync-every 1s --apply-every 1s
	for _ in {1..200}; do grep -q '^bmod' answers/calls && break || sleep 0.1; done
	same "$(projects waiting)" "12 12 12"
	children=$(pgrep -P "$server" | xargs)
	same "$(wc -w <<<"$children")" 2
	kill "$server"
	wait "$server"
	rmdir "${socket%/*}"
	unset server
	run ! ps -p "$children"
}

@test "too much is refused at once, and a crowd of idle clients does not keep admit waiting" {
	site
	same "$(status_of /api/v1/report -H 'Content-Length: 40000000' -d x -m 20)" 413
	same "$(status_of /healthz -H "X: $(printf '%070000d' 0)")" 400
	python3 - "$socket" "$COREHOUR" <<-'END'
		import resource, socket, subprocess, sys
		resource.setrlimit(resource.RLIMIT_NOFILE, [resource.getrlimit(resource.RLIMIT_NOFILE)[1]] * 2)
		crowd = [socket.socket(socket.AF_UNIX) for _ in range(1100)]
		for client in crowd:
		    client.connect(sys.argv[1])
		    client.send(b"GET /api/v1/rep")
		subprocess.run([sys.argv[2], "--config", "corehour.conf", "admit", "--user", "alice", "--project", "physics"], check=True)
		crowd[0].settimeout(20)
		assert b"200" not in crowd[0].recv(99)
		crowd[-1].send(b"ort HTTP/1.0\r\n\r\n")
		assert b"200" in crowd[-1].recv(99)
	END
}

@test "an operation never sees a parameter that it has not declared" {
	site
	withdraw() {
		status_of /api/v1/bank-withdraw -H "Authorization: Bearer $(new_token)" -H 'Accept: application/vnd.corehour.table' \
			-d 'project=physics&amount=1&id=once' "$@"
	}
	# Code that it shares with a deposit would take this for another request under the same id.
	same "$(withdraw) $(withdraw -d until=unchecked)" "200 200"
}
