#!/usr/bin/env bats
# An agent on each of two nodes of real Slurm, with the kernel's accounting on in each node's own PID namespace.
# shellcheck disable=SC2016 # the lab's shell expands its own variables

load slurm

corehour() { as root corehour --config /dev/null --server "unix:$LAB/run/corehour" "$@"; }
has_synced() { corehour sync >/dev/null && rows_are "$1" state jobs -X; }

setup_file() {
	LAB_OWN_PIDS=yes start_lab slurm-lab
	((EUID == 0)) || return 0
	printf '%s\n' '[corehour]' 'server = http://head:8470' "munge_socket = $LAB/munge/socket" 'cluster = lab' \
		'[agent]' 'frequency = 1' >"$LAB/etc/corehour.conf"
	as root setsid --fork corehour --config "$LAB/etc/corehour.conf" serve --db "$LAB/run/store.db" \
		--socket "$LAB/run/corehour" --listen 127.0.0.1:8470 &>"$LAB/log/server.out"
	install "$HELPERS/libnvidia-ml.so.1" "$LAB/tools/"
	for node in n1 n2; do
		on_node $node env LD_LIBRARY_PATH="$LAB/tools" NVML_GPUS="GPU-aa:busy=80:mib=1000 GPU-bb" setsid --fork corehour --config "$LAB/etc/corehour.conf" agent --state-folder "$LAB/run/agent-$node" \
			&>"$LAB/log/agent-$node.out"
	done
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
