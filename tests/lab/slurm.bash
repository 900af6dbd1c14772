# What the two Slurm suites share.
# shellcheck shell=bash
# shellcheck disable=SC2016 # the job's shell expands its own variables

# shellcheck source=tests/lab/suite.bash
source "${BASH_SOURCE[0]%/*}/suite.bash"

submit() { as alice sbatch --parsable "$@"; }
state_is() { [[ $(as alice squeue --noheader --states=all --format=%T --jobs "$1" | sort -u) == "$2" ]]; }
is_unblemished() {
	accounted_as "$1" 'COMPLETED|0:0|0:0' && state_is "$1" COMPLETED &&
		as alice scontrol --details show job "$1" | grep -q 'DerivedExitCode=0:0'
}
accounted_as() { [[ $(as alice sacct -nPX --format=State,ExitCode,DerivedExitCode --jobs "$1" | sort -u) == "$2" ]]; }

# rows FIELDS ARGUMENT...: on one line. The suite defines corehour().
rows() { corehour "${@:2}" --csv --noheader --fields "$1" | paste -sd ' '; }
rows_are() { output=$(rows "${@:2}") && { [[ $output == "$1" ]] || { echo "found $output, not $1" >&2 && false; }; }; }

# on_node NODE CMD...: as root, as a login there would be.
on_node() {
	as root sh -c 'exec nsenter --target "$(pgrep -xf "slurmd -D -N $0")" --pid --mount --uts --cgroup "$@"' "$@"
}

# On two nodes, uses 0.25 and 0.5 cores and holds 200 and 300 MiB, after writing a file larger than that.
# Another job of the same user, and one of another's, run beside it. Sets $id.
start_known_job() {
	as alice sbatch --nodes=2 --wrap 'srun load cores=0.05 hold=50'
	as bob sbatch --nodes=2 --wrap 'srun load cores=0.05 hold=50'
	id=$(submit --nodes=2 --cpus-per-task=2 --mem=1G --wrap 'srun sh -c "exec load file=400 ready=known.\$SLURM_PROCID \
		cores=0.\$((25 + 25 * SLURM_PROCID)) hold=\$((200 + 100 * SLURM_PROCID))"')
	eventually has_lines 1 "$(home alice)/known.0"
	eventually has_lines 1 "$(home alice)/known.1"
}

measure_known_job() {
	local pids
	mapfile -t pids < <(cat "$(home alice)"/known.[01])
	eventually agrees_with_kernel "$id" "${pids[@]}"
	holds "map([.node, .cores, .mem_limit_bytes, .source, .route]) ==
		[[\"n1\", 2, (1024 | MiB), \"$1\", \"$2\"], [\"n2\", 2, (1024 | MiB), \"$1\", \"$2\"]]"
	holds '(.[0].mem_used_bytes | near(200 | MiB)) and (.[1].mem_used_bytes | near(300 | MiB))'
}

check_heterogeneous_job() {
	local id
	id=$(submit --nodelist=n1 : --nodelist=n2 --cpus-per-task=2 --wrap 'srun load hold=80 ready=parts : load hold=150 ready=parts')
	eventually has_lines 2 "$(home alice)/parts"
	job_holds 'map([.node, .cores]) == [["n1", 1], ["n2", 2]]
		and .[0].mem_used_bytes < (100 | MiB) and .[0].mem_used_bytes > (80 | MiB) and (.[1].mem_used_bytes | near(150 | MiB))' "$id"
	job_holds 'map(.node) == ["n2"] and (.[0].mem_used_bytes | near(150 | MiB))' "$id+1"
	as alice scancel "$id"
}
