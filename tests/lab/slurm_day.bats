#!/usr/bin/env bats
# One day at a site, on real Slurm. The commands are those of the guides and the README, read from their pages.
# The package is installed in the lab's own view of the system, where a stand-in takes systemd's place.
# shellcheck disable=SC2016 # the lab's shell expands its own variables

load slurm

ROOT=$BATS_TEST_DIRNAME/../..

setup_file() {
	((EUID == 0)) && "$ROOT/tests/helpers/portable" "$COREHOUR" || return 0
	LAB_OWN_SYSTEM=yes LAB_OWN_PIDS=yes start_lab slurm-lab
	rm "$LAB/tools/corehour"
	install "$ROOT/tests/helpers/systemctl" "$LAB/tools/"
	"$ROOT/packaging/make-packages" "$(dirname "$COREHOUR")" "$LAB/home/root" >/dev/null
	as root sh -ec 'mount -t tmpfs -o mode=755 tmpfs /run; mkdir -p /run/systemd/system; ln -s "$0/munge" /run/munge
		ln -s socket "$0/munge/munge.socket.2"; rm -rf /etc/slurm /var/lib/man-db/auto-update
		echo force-unsafe-io >/etc/dpkg/dpkg.cfg.d/lab; ln -s "$0/etc" /etc/slurm' "$LAB"
}

teardown_file() { stop_lab; }

setup() {
	need_lab
	[[ -n ${LAB:-} ]] || skip "the packages need micromamba or SYSROOT"
	cd "$LAB/home/root" || return
}

teardown() { [[ -z ${LAB:-} ]] || { as root scancel --partition batch && tail "$LAB"/log/corehour*.out; }; }

commands() {
	"$ROOT/tests/helpers/doc-commands" "$ROOT/$1" "${@:2}" |
		sed -E "s/hydra/lab/g; s/400d/4d/; s/--since 2026 --until 2027/--since 2024/; s/1234|1240|1300/${JOB:-1}/g"
}
step() { as root bash -exc "$(commands docs/administrators.md "$1")"; }
corehour() { as root corehour "$@"; }
queue_is_empty() { [[ -z $(as root squeue --noheader) ]]; }
shown_as() { [[ $(as root squeue --noheader --jobs "$1" --Format "$2:") =~ ^$3 ]]; }
synced() { corehour sync >/dev/null && "$@"; }

# follow USER: runs each line of its input on a terminal. What is meant to go on must still do so after a second or so.
follow() {
	local line limit
	while read -r line; do
		limit=60 && [[ ! $line =~ --watch|--web|--record|--every|\ serve ]] || limit=1.5
		TERM=xterm run as "$1" timeout $limit script -qec "${FOLLOW_PREFIX:-}$line" /dev/null </dev/null
		((status == 0)) || [[ $limit:$status == 1.5:124 ]] || { echo "$line: $status: $output" >&2 && return 1; }
	done
}

slurm_as_it_is() {
	as root sh -c 'cat /etc/slurm/slurm.conf; ls /etc/slurm; sacctmgr -nP list associations; sacctmgr -nP list users
		scontrol show config | grep -v "^Configuration data\|^BOOT_TIME\|^NEXT_JOB_ID\|^HASH_VAL"'
}

@test "install, start the server, import the history and take over the accounts" {
	as alice sbatch --wait --ntasks 2 --wrap 'sleep 1'
	slurm_as_it_is >before
	for number in 1 2; do step $number.; done
	[[ $(as root ps -o user= -C corehour) == corehour ]]
	for number in 3 4 5; do step $number.; done
	eventually synced rows_are alice,physics,COMPLETED user,project,state jobs -X
	rows_are "chem,20.000000 physics,500000.000000 science,0.000000" project,deposited balance
}

@test "with warnings only, a job over its budget is told so and goes in" {
	step 6.
	run -0 as carol sbatch --hold --ntasks 8 --time 10:00:00 --wrap true
	says "corehour: "
	says credits
	as carol scancel --user carol
}

@test "enforced, such a job is refused, and the agents start" {
	step 7.
	run ! as carol sbatch --ntasks 8 --time 10:00:00 --wrap true
	says "corehour: "
	says credits
	for node in n1 n2; do
		on_node $node bash -ec 'touch "$0/run/$1.conf"; mount --bind "$0/run/$1.conf" /etc/corehour.conf
			mount -t tmpfs tmpfs /run; ln -s "$0/munge" /run/munge; mount -t tmpfs tmpfs /var/lib; eval "$2"' \
			"$LAB" $node "$(commands docs/administrators.md 8. | sed '/^END/i [agent]\nfrequency = 1')"
	done
	eventually rows_are "n1,ok n2,ok" host,health agent list
}

@test "a researcher and a project's lead follow their guides" {
	JOB=$(as bob sbatch --parsable --job-name align --nodes 2 --time 30 --wrap 'srun load cores=0.05 hold=40 ready=ready')
	eventually has_lines 2 "$(home bob)/ready"
	synced rows_are 1.000000 held balance physics
	as bob sh -c 'seq 1000 >results.txt'
	commands docs/researchers.md | follow bob
	commands docs/project-leads.md | follow alice
	run -0 as bob corehour procs --job "$JOB" --csv --fields command,running
	says load,2
	run -4 as bob corehour project set physics --member carol
	as bob scancel "$JOB"
	as carol sbatch --wait --ntasks 3 --time 5 --wrap 'sleep 2'
}

@test "the README's commands and those that replace other tools' work" {
	JOB=$(submit --wrap 'load ready=ready')
	eventually has_lines 1 "$(home alice)/ready"
	# The example is of another cluster with this one's name, so it must lie before the time that `sync` reads.
	sed 's/2026-12-/2024-12-/g' "$ROOT/examples/logs/slurm-sacct.psv" >slurm-sacct.psv
	corehour --db own.db sync
	export FOLLOW_PREFIX="export COREHOUR_DB=$PWD/own.db; corehour() { command corehour --config /dev/null \"\$@\"; }; "
	{ commands README.md | grep -v '^make ' && commands docs/moving.md; } | sed 's/serve --login/& --listen 127.0.0.1:0/' | follow root
	corehour --db own.db share apply --reset
}

@test "the month's report agrees with sreport, and the charges with both" {
	local start end
	eventually queue_is_empty
	# sreport says nothing at all of a time that begins before the cluster did.
	start=$(date -u +%FT%H:00 -d "@$(as root env SLURM_TIME_FORMAT=%s sacct -nPX -j 1 -o Submit)")
	end=$(date -u +%FT%H:00 -d '1 hour')
	agrees() {
		as root sacctmgr -i rollup "$start" "$end"
		diff <(rows project,user,core_seconds report --by project,user --since 30d | tr ' ' '\n' | grep -v ',0$' | sort) \
			<(as root sreport -nP -t seconds cluster AccountUtilizationByUser "start=$start" "end=$end" format=Account,Login,Used |
				grep -v '||\||0$' | tr '|' , | sort) >&2
	}
	eventually synced agrees
	(($(rows core_seconds report --project chem) >= 6))
	rows_are "$(printf %.6f "$(rows core_hours report --project chem)"),0.000000" spent,held balance chem
	step 9.
}

@test "uninstalling releases what corehour held, and leaves Slurm as it was" {
	local poor waiting
	eventually state_is "$(submit --nodes 2 --exclusive --time 5 --wrap 'sleep 300')" RUNNING
	poor=$(as carol sbatch --parsable --time 10:00:00 --wrap true) waiting=$(submit --wrap true)
	corehour bank withdraw chem 15
	as root systemctl restart corehour
	eventually shown_as "$poor" admin_comment corehour:
	eventually sh -c "'$LAB_SCRIPT' run '$LAB' root sprio --noheader --jobs $waiting --format %S | grep -q '[1-9]'"
	for node in n1 n2; do on_node $node systemctl disable --now corehour-agent; done
	step Uninstalling
	slurm_as_it_is | diff before -
	shown_as "$poor" admin_comment '\(null\)|$'
	eventually shown_as "$poor" PriorityLong '[1-9]'
	run -0 as root sprio --noheader --format %S
	[[ $output =~ ^[0[:space:]]+$ ]]
	run ! as root pgrep corehour
	run ! as root ls /usr/bin/corehour /usr/share/corehour
	as root scancel --name wrap --state running
	eventually queue_is_empty
}
