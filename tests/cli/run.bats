#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2154 # the commands' own shells expand; bats and start_server set variables
load bank
load ../support/watching

# What cannot be stored waits there, and must not reach the tester's own home.
export XDG_DATA_HOME=$BATS_TEST_TMPDIR/data

wrapped() { corehour run --quiet -- "$@"; }
listed() { rows "$1" jobs "${@:2}"; }
ends_with() { if wait "$wrapper"; then same 0 "$1"; else same $? "$1"; fi; }
state_is() { [[ $(ps -o stat= -p "$1") == $2* ]]; }

# in_background SCRIPT: sets $wrapper, and $command once the script has written its pid to the file "ready".
in_background() {
	rm -f ready
	"$COREHOUR" --config corehour.conf run -q -- bash -c "$1" 3>&- &
	wrapper=$!
	eventually test -s ready
	command=$(<ready)
}

# hosting ID USER: the scheduler's record of a job that runs from an hour ago until an hour from now.
hosting() {
	local now
	now=$(date +%s)
	log sacct 'JobID|User|Account|State|Submit|Start|End|NCPUS|TotalCPU|NTasks' \
		"$1|$2|physics|COMPLETED|$((now - 3600))|$((now - 3600))|$((now + 3600))|4|01:00:00|" \
		"$1.batch||physics|COMPLETED|$((now - 3600))|$((now - 3600))|$((now + 3600))|4|01:00:00|1"
	quietly import sacct
}

@test "it measures a command, prints that on standard error, and jobs shows it" {
	run --separate-stderr -0 corehour run --interval 0.1 bash -c "echo out; $HELPERS/load hold=60 seconds=1 & $HELPERS/load hold=40 seconds=1
		python3 -c 'import time
while time.process_time() < 0.4: pass'; wait; times >took"
	same "$output" out
	[[ $stderr == "corehour: bash: COMPLETED, exit code 0"*" user, "*" physical, "*" virtual"*" minor, "*"stored as job 1" ]]
	run -0 corehour jobs --long --json -o jobname,user,psize,vsize,mem_peak,cpu,cluster
	took=$(tr ms ' ' <took | awk '{ sum += 60 * ($1 + $3) + $2 + $4 } END { print sum }')
	holds "length == 1 and (.[0] | .jobstep == \"1\" and .jobname == \"bash\" and .user == \"$(id -un)\" and .cluster == \"run\"
		and .status == \"COMPLETED\" and .error == 0 and (.cpu | near($took)) and (.usercpu + .systemcpu | near($took))
		and .nprocs >= 4 and .elapsed >= 1 and .minflt > 50 and .majflt >= 0 and (.psize | near(60 | MiB))
		and .vsize > .psize and (.mem_peak | near(100 | MiB)))"
}

@test "orphans count, and those that outlast the command are named" {
	wrapped sh -c "(python3 -c 'import time
while time.process_time() < 0.3: pass
open(\"done\", \"w\")' &); until [ -e done ]; do sleep 0.1; done; sleep 0.5"
	run -0 corehour jobs --json -o cpu
	holds '.[0].cpu >= 0.3'
	run -0 corehour run --no-store sh -c 'sleep 30 >/dev/null 2>&1 3>&- & echo $! >left'
	kill "$(<left)"
	says "the time of 1 still running is left out"
	same "$(listed jobstep)" 1
}

@test "streams, arguments and exit statuses pass through" {
	same "$(echo in | corehour run -q sh -c 'cat; echo "$@"' sh --db -q 'a b' | xargs)" "in --db -q a b"
	run -3 wrapped sh -c 'exit 3'
	run -127 wrapped no-such-program
	same "$output" "corehour: no-such-program: command not found"
	touch plain
	run -126 wrapped ./plain
	run -7 python3 -c 'import os, signal, sys; signal.signal(signal.SIGCHLD, signal.SIG_IGN); os.execv(sys.argv[1], sys.argv[1:])' \
		"$COREHOUR" --config corehour.conf run sh -c 'exit 7'
	same "$(listed jobstep,status,error)" "1,COMPLETED,0 2,FAILED,3 3,FAILED,127 4,FAILED,126 5,FAILED,7"
	corehour run true <&- >&- 2>&-
	same "$(wrapped grep -E 'Sig(Blk|Ign)' /proc/self/status) $(wrapped ls /proc/self/fd)" \
		"$(grep -E 'Sig(Blk|Ign)' /proc/self/status) $(ls /proc/self/fd)"
	# The reader sees the end of the pipe while the command still runs.
	"$COREHOUR" --config corehour.conf run -q sh -c 'exec >&-; until [ -e seen ]; do sleep 0.05; done' | { cat && touch seen; }
	fails 2 "name a command" run
	fails 2 "--interval takes" run --interval 0 true
}

@test "it passes signals on, and dies as the command did" {
	in_background 'trap "echo usr1 >>heard" USR1; trap "exit 9" TERM; echo $$ >ready; while :; do sleep 0.05; done'
	kill -USR1 "$wrapper"
	eventually test -s heard
	kill "$wrapper"
	same "$(cat heard)" usr1
	ends_with 9
	ended() { python3 -c 'import subprocess, sys; print(subprocess.call(sys.argv[1:]))' "$COREHOUR" --config corehour.conf run -q "$@"; }
	same "$(ended sh -c 'kill -TERM $$') $(ended sh -c 'kill -KILL $$') $(ended sh -c 'ulimit -c 0; kill -SEGV $$')" "-15 -9 -11"
	same "$(listed status,exitcode)" "FAILED,9:0 CANCELLED,0:15 FAILED,0:9 FAILED,0:11"
	in_background 'echo $$ >ready; exec sleep 30'
	kill -KILL "$wrapper"
	has_gone() { [[ $(ps -o stat= -p "$1") =~ ^(Z|$) ]]; }
	eventually has_gone "$command"
}

@test "it stops when the command does, and either can be continued" {
	in_background 'echo $$ >ready; kill -STOP $$; touch woken; kill -STOP $$; exit 5'
	eventually state_is "$wrapper" T
	kill -CONT "$wrapper"
	eventually test -e woken
	eventually state_is "$wrapper" T
	kill -CONT "$command"
	eventually test ! -e "/proc/$command"
	ends_with 5
}

@test "on a terminal, Ctrl-C comes once, and Ctrl-Z and fg work" {
	cat >listen.py <<-'END'
		import signal, sys, time
		for each in signal.SIGINT, signal.SIGQUIT:
		    signal.signal(each, lambda number, _: print("heard", number, file=open("heard", "a")))
		print("listening")
		print("read", sys.stdin.readline())
	END
	terminal new-session -d -c "$PWD" "bash --norc"
	terminal send-keys "$COREHOUR --config corehour.conf run python3 listen.py" Enter
	shows ^listening
	terminal send-keys C-c
	eventually has_lines 1 heard
	terminal send-keys C-z
	shows Stopped
	terminal send-keys fg Enter
	shows '^[^#$]*run python3 listen.py'
	terminal send-keys word Enter
	shows "stored as job 1"
	shows "read word"
	# A terminal that hangs up tells only the leader of its session.
	terminal send-keys "clear; exec $COREHOUR --config corehour.conf run sh -c 'echo \$\$ waits; exec sleep 60'" Enter
	shows '^[0-9]+ waits'
	close_terminal
	has_ended() { [[ $(listed exitcode) == "0:0 0:1" ]]; }
	eventually has_ended
	same "$(cat heard)" "heard 2"
}

@test "inside another run it is a step, and many at once get distinct ids" {
	wrapped sh -c 'for name in a b; do "$0" --config corehour.conf run -q --name $name sh -c "exit 2"; done; true' "$COREHOUR"
	same "$(listed jobstep,jobname,error) / $(listed jobstep -X) / $(listed jobname -j 1.1)" "1,sh,0 1.0,a,2 1.1,b,2 / 1 / b"
	export COREHOUR_DB
	COREHOUR_DB=$(new_store many)
	seq 20 | xargs -P 20 -I{} "$COREHOUR" --config corehour.conf run -q --name {} true 3>&-
	same "$(listed jobstep)" "$(seq 20 | xargs)"
	same "$(listed jobname | xargs -n 1 | sort -n | xargs) / $(listed jobstep --last 2 | wc -w)" "$(seq 20 | xargs) / 2"
	same "$(listed jobstep --until 2020) $(listed jobname --name 7 --cluster run) $(listed jobstep --user nobody)" " 7 "
	run -0 corehour job 3
	says "COMPLETED"
}

@test "inside a scheduler's job it is a step that changes nothing of the job, whichever comes first" {
	SLURM_JOB_ID=9 SLURM_ARRAY_JOB_ID=7 SLURM_ARRAY_TASK_ID=2 wrapped "$HELPERS/load" hold=20 seconds=0
	same "$(listed jobstep,user) / $(listed jobstep -X)" "7_2.run0,$(id -un) / "
	hosting 7_2 "$(id -un)"
	before=$(corehour jobs --csv -X -o all)
	SLURM_JOB_ID=9 SLURM_ARRAY_JOB_ID=7 SLURM_ARRAY_TASK_ID=2 wrapped false || true
	same "$(listed jobstep,error) / $(listed jobname -j 7_2.run1)" "7_2, 7_2.batch, 7_2.run0,0 7_2.run1,1 / false"
	same "$(corehour jobs --csv -X -o all) $(listed cpu,nprocs,psize,error -X) $(totals)" "$before 3600,1,, 1,28800"
	PBS_JOBID='4[1].server' wrapped true
	JOB_ID=5 SGE_TASK_ID=undefined wrapped true
	PBS_JOBID=6-2.server wrapped true
	same "$(listed jobstep -j 4,5,6)" "4_1.run0 5.run0 6.run0"
}

@test "its records are in no report and are never charged" {
	quietly project add physics --member "$(id -un)" --default-for "$(id -un)"
	quietly bank deposit physics 100 --since 2020
	wrapped sleep 0.2
	quietly bank recharge physics --recharge --since 2020
	same "$(standing) / $(listed project,cost) / $(csv report core_seconds --by user)" "0,0,100 / , / "
	books_are_sound
}

@test "a store or server that cannot be written changes no exit status" {
	mkdir folder
	echo nonsense >text.db
	for place in --db=folder --db=text.db --db=no/such/store --server=unix:gone; do
		run -0 corehour run "$place" true
		says "the summary was not stored"
		run -5 corehour run -q "$place" sh -c 'exit 5'
	done
	(ulimit -f 0 && corehour run true 2>/dev/null)
	corehour run true 2>/dev/full
	start_server
	kill -STOP "$server"
	in_background 'echo $$ >ready; exit 6'
	eventually test ! -e "/proc/$command"
	gives_up() { ! kill "$wrapper" || state_is "$wrapper" Z; }
	eventually gives_up
	ends_with 6
}

@test "a record that could not be stored waits, and is stored once by the next jobs" {
	corehour run -q --db later/store.db --name $'odd\n\xff=name' true
	corehour run -q --db later/store.db --name second false || true
	corehour run -q --db elsewhere/store.db true
	mkdir later
	for _ in 1 2; do same "$(listed jobstep,error --db "$PWD/later/store.db")" "1,0 2,1"; done
	same "$(listed jobstep --db later/store.db --name $'odd\n\xff=name') $(find data -name '*.run' | wc -l)" "1 1"
}

@test "in a job, a store on a network file system is not opened" {
	unshare --mount --map-root-user true 2>/dev/null || skip "a made-up list of mounts needs namespaces"
	mkdir home
	log mounts "server:/home $PWD/home nfs4 rw 0 0"
	SLURM_JOB_ID=7 unshare --mount --map-root-user sh -c 'mount --bind mounts /proc/$$/mounts && exec "$@"' sh \
		"$COREHOUR" --config corehour.conf run -q --db home/store.db true
	same "$(ls home)" ""
	same "$(listed jobstep --db home/store.db)" 7.run0
}

@test "through the server, a record is its sender's whatever it says" {
	hosting 7 bob
	alice=$(corehour token create --user alice) bob=$(corehour token create --user bob)
	start_server
	post() { curl -s --unix-socket "$socket" -H "Authorization: Bearer $1" -d "$2" http://localhost/api/v1/run-record | jq -r '.error? // .[0].jobstep'; }
	figures="start=$(date +%s)&elapsed=5&exit-code=0&uid=1002&handle=0123456789abcdef"
	same "$(post "$bob" "$figures") $(post "$bob" "$figures&name=again") $(post "$alice" "$figures")" "1 1 2"
	same "$(post "$alice" "${figures}1&inside=0123456789abcdef") $(post "$alice" "${figures}2&job=7")" "2.0 7.run0"
	COREHOUR_TOKEN=$bob SLURM_JOB_ID=7 wrapped true
	same "$(COREHOUR_TOKEN=$bob listed jobstep,jobname)" "7, 7.batch, 7.run0,true 1,"
	same "$(COREHOUR_TOKEN=$alice listed jobstep,user,uid)" "7.run0,alice, 2,alice, 2.0,,"
	same "$(listed jobstep,jobname -j 7)" "7, 7.batch, 7.run0,true"
	same "$(listed jobstep --user 1002) $(totals)" " 1,28800"
	[[ $(post "$alice" "${figures}3&user=bob") == *'no parameter "user"'* ]]
	[[ $(post "$alice" "${figures/start=/start=9}3") == *"in the future"* ]]
	[[ $(post "$alice" "${figures}3&name=$(printf 'x%.0s' {1..256})") == *"255 bytes"* ]]
	[[ $(post "$alice" "${figures}3&inside=0123456789abcdef1") == *"inside another step"* ]]
	[[ $(post "$alice" "${figures}3&user-cpu=999999999999999999") == *"beyond belief"* ]]
	[[ $(post "$alice" "handle=short") == *"needs a handle"* ]]
}
