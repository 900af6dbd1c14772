#!/usr/bin/env bats
# An agent on each of two nodes of real Slurm, with the kernel's accounting on in each node's own PID namespace.
# shellcheck disable=SC2016 # the lab's shell expands its own variables

load slurm

corehour() { as root corehour --config /dev/null --server "unix:$LAB/run/corehour" "$@"; }
has_synced() { corehour sync >/dev/null && rows_are "$1" state jobs -X; }

start_agent() {
	on_node "$1" env LD_LIBRARY_PATH="$LAB/tools" NVML_GPUS="GPU-aa:busy=80:mib=1000 GPU-bb" setsid --fork \
		sh -c 'echo $$ >"$0"; exec "$@"' "$LAB/run/agent-$1.pid" \
		corehour --config "$LAB/etc/corehour.conf" agent --state-folder "$LAB/run/agent-$1" &>>"$LAB/log/agent-$1.out"
}

stop_agent() { on_node "$1" sh -c 'kill "$0" && while test -e "/proc/$0"; do sleep 0.1; done' "$(<"$LAB/run/agent-$1.pid")"; }

setup_file() {
	LAB_OWN_PIDS=yes start_lab slurm-lab
	((EUID == 0)) || return 0
	printf '%s\n' '[corehour]' 'server = http://head:8470' "munge_socket = $LAB/munge/socket" 'cluster = lab' \
		'[agent]' 'frequency = 1' '[notify]' 'from = corehour@example.org' 'domain = example.org' \
		"sendmail = $LAB/tools/keep-mail" '[notify idle_job]' 'gpus_after = 5s' 'cores_after = 5s' 'grace = 2s' \
		'cancel_partitions = gpu' >"$LAB/etc/corehour.conf"
	printf '#!/bin/sh\ncat >>"%s"\n' "$LAB/run/mailbox" | install /dev/stdin "$LAB/tools/keep-mail"
	as root setsid --fork corehour --config "$LAB/etc/corehour.conf" serve --db "$LAB/run/store.db" \
		--socket "$LAB/run/corehour" --listen 127.0.0.1:8470 &>"$LAB/log/server.out"
	install "$HELPERS/libnvidia-ml.so.1" "$LAB/tools/"
	start_agent n1
	start_agent n2
}

teardown_file() { stop_lab; }
setup() { need_lab; }

@test "a job's programs are under the job, and what its owner starts beside it is outside" {
	eventually rows_are "lab,n1,own,ok lab,n2,own,ok" cluster,host,accounting,health agent list
	for name in solver short other stray blink; do
		as root cp "$([[ $name == @(short|blink) ]] && echo /bin/true || echo "$LAB/tools/load")" "$LAB/tools/$name"
	done
	id=$(submit --nodes=2 --mem=500M --wrap 'srun sh -c "short; short; short; exec solver cores=0.1 hold=60 ready=ready"')
	second=$(submit --nodelist=n1 --wrap 'other ready=ready')
	eventually has_lines 3 "$(home alice)/ready"
	on_node n1 setpriv --reuid alice --regid alice --clear-groups sh -c 'blink; blink; setsid --fork stray' &>/dev/null
	eventually rows_are "other,1 solver,2 stray,1" command,running procs --by command --sort command --command solver,other,stray
	brief=$(as bob sbatch --parsable --nodelist=n2 --wait --wrap short)
	as alice scancel "$id" "$second"
	eventually rows_are "3,0" processes,running procs --command solver,other
	eventually has_synced "CANCELLED CANCELLED COMPLETED"

	ours=(--command "solver,short,other,stray,blink" --by "host,command" --sort host)
	rows_are "n1,short,3 n1,solver,1 n2,short,3 n2,solver,1" host,command,processes procs --job "$id" "${ours[@]}"
	rows_are n1,other,1 host,command,processes procs --job "$second" "${ours[@]}"
	rows_are n2,short,1 host,command,processes procs --job "$brief" "${ours[@]}"
	rows_are "n1,blink,2 n1,stray,1" host,command,processes procs --outside-jobs "${ours[@]}"
	rows_are "blink,2 sh,1 stray,1" command,processes procs --outside-jobs --user alice --by command --sort command --command blink,stray,srun,sh,short
	output=$(corehour procs --job "$id" --command solver --json --fields cpu_seconds,elapsed_seconds)
	holds '.[0] | .cpu_seconds > 0 and .cpu_seconds < .elapsed_seconds'
}

@test "a job that nobody watched has its history, live and afterwards, and its GPU efficiency" {
	asking=(--server "unix:$LAB/run/corehour")
	id=$(submit --array=3 --nodes=2 --gres=gpu:2 --mem=500M --wrap \
		"corehour ${asking[*]} run srun sh -c 'exec load cores=0.1 hold=\$((50 + 50 * SLURM_PROCID)) ready=watched'")_3
	eventually has_lines 2 "$(home alice)/watched"
	eventually job_holds 'map(select(.gpu_util > 39)) | length >= 12' "$id" "${asking[@]}" --rows history
	# Root may not start a step in it, so the agents' samples stand in.
	output=$(corehour job "$id" --json)
	holds 'map([.route, .state, .gpu_util]) == [["agent", "RUNNING", 40], ["agent", "RUNNING", 40]]'
	as root kill "$(as root pgrep -xo srun)"
	has_ended() { corehour sync >/dev/null && output=$(corehour jobs -X -j "$id" --json -o gpu_eff) && holds '.[0].gpu_eff | . > 0.25 and . < 0.401'; }
	eventually has_ended
	job_holds 'map([.node, .route]) == [["n1", "agent"], ["n2", "agent"]] and all(.gpu_util > 25 and .gpu_util <= 40)
		and all(.cores_used > 0.03 and .cores_used < 0.2) and (.[1].mem_peak_bytes | near(100 | MiB))' "$id" "${asking[@]}"
	[[ $(rows jobstep,jobname jobs -j "$id") == *" $id.run0,srun" ]]
}

@test "while the agent is stopped, two jobs of one user end, and each keeps its own processes and gets no later one" {
	for name in left right later; do as root cp /bin/true "$LAB/tools/$name"; done
	for name in left right; do
		ids+=("$(submit --nodelist=n1 --wrap "until test -e resume; do sleep 0.1; done; $name; $name; exit 0")")
	done
	for id in "${ids[@]}"; do eventually rows_are 1 running procs --job "$id" --command slurm_script; done
	stop_agent n1
	as alice touch resume
	for id in "${ids[@]}"; do eventually state_is "$id" COMPLETED; done
	stopped=$(submit --nodelist=n1 --wrap 'sleep 60')
	eventually state_is "$stopped" RUNNING
	as alice scancel "$stopped"
	eventually state_is "$stopped" CANCELLED
	ended=$(date +%s)
	is_later() { (($(date +%s) > ended)); }
	eventually is_later
	# Its parent is process 1, so only its user and its time could put it in a job.
	on_node n1 setsid --fork setpriv --reuid alice --regid alice --clear-groups sh -c 'sleep 0.1; exec later'
	start_agent n1
	eventually rows_are later,1 command,processes procs --by command --command later
	is_stored() { corehour sync >/dev/null && rows_are CANCELLED state jobs -X -j "$stopped"; }
	eventually is_stored
	ours=(--by "command,match" --command "left,right,later")
	rows_are left,agent,2 command,match,processes procs --job "${ids[0]}" "${ours[@]}"
	rows_are right,agent,2 command,match,processes procs --job "${ids[1]}" "${ours[@]}"
	rows_are later,outside,1 command,match,processes procs --outside-jobs "${ours[@]}"
	rows_are "n1,0 n2,0" host,gaps agent list
}

@test "idle jobs are warned and cancelled, and those that work, are interactive or have lost an agent are left alone" {
	[[ -z ${LAB_ROOT:-} ]] || skip "one version of Slurm is enough for this"
	# On a busy machine samples come late, and each gap starts the count afresh.
	export WAIT_SECONDS=120
	in_gpu=(--partition=gpu --mem=100M)
	# The first GPU is always busy, and the second never.
	on_gpu=$(submit "${in_gpu[@]}" --nodelist=n1 --gres=gpu:1 --wrap 'sleep 300')
	eventually state_is "$on_gpu" RUNNING
	spares_gpu=$(submit "${in_gpu[@]}" --nodelist=n1 --gres=gpu:1 --wrap 'load cores=0.1')
	array=$(submit "${in_gpu[@]}" --nodelist=n1 --array=1-2 --wrap 'test $SLURM_ARRAY_TASK_ID = 1 && exec load cores=0.1; sleep 300')
	unseen=$(submit "${in_gpu[@]}" --nodes=2 --wrap 'srun sleep 300')
	as alice setsid --fork srun "${in_gpu[@]}" --nodelist=n1 --job-name=shell sleep 300 &>/dev/null
	has_logged() { corehour sync >/dev/null && [[ $(rows action idle log --job "$1") == *"$2" ]]; }
	is_mailed() { as root corehour --config "$LAB/etc/corehour.conf" --db "$LAB/run/store.db" notify >/dev/null && grep -q "$1" "$LAB/run/mailbox"; }
	eventually has_logged "$unseen" warned
	stop_agent n2
	for id in "$spares_gpu" "${array}_2"; do
		is_cancelled() { is_mailed . && has_logged "$id" "warned cancelling cancelled"; }
		eventually is_cancelled
		eventually is_mailed "Your job $id on lab was cancelled"
		grep -q "Your job $id on lab has not used" "$LAB/run/mailbox"
		eventually state_is "$id" CANCELLED
	done
	grep -q "Your job $unseen on lab has not used its cores" "$LAB/run/mailbox"
	for id in "$on_gpu" "${array}_1" "$unseen"; do state_is "$id" RUNNING; done
	shell=$(as alice squeue --noheader --name=shell --states=RUNNING --format=%i)
	rows_are "" action idle log --job "$shell"
	is_listed() { [[ " $(rows job idle list) " == *" $shell "* ]]; }
	eventually is_listed
	as root scancel --user=alice
}
