#!/usr/bin/env bats
# Recordings, and the text and terminal views of them.
# shellcheck disable=SC2154 # bats sets $stderr

load ../support/watching

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	export LC_ALL=C.UTF-8 TZ=UTC XDG_CONFIG_HOME=$PWD
	record 4 20
}

teardown() { close_terminal; }

record() { "$BATS_TEST_DIRNAME/../helpers/make-recording" "$@" >use; }
job() { run --separate-stderr "$COREHOUR" job "$@"; }
watch() { terminal new-session -d -x 80 -y 24 "$* '$COREHOUR' job --load use --watch; echo status \$?; sleep 60"; }

@test "the text view has the request, totals, nodes, GPUs, processes and advice" {
		job --load use --until 2026-01-02
	says "Job 1234 (relax) of alice: RUNNING on n[001-004]"
	says "Asked for 4 nodes, 128 cores, 256 GiB, 4 GPUs for 02:00:00 in gpu"
	says "3% 00:04:10 of 02:00:00"
	says "n001 32 25.24 26.00 26.3 GiB 64.0 GiB 3.0 GiB"
	says "n003 GPU-00020c1e-5b0d Stand-in 0% 0 B 80.0 GiB unused"
	says "n004 4103 solver 28.78 29.3 GiB 32"
	says "Advice: n003 is idle."
	says "#SBATCH --nodes=3"
}

@test "CSV has the promised fields first, and unknown is empty" {
	record 9 3
	job --load use --csv
	[[ ${lines[0]} == node,cores,cores_used,mem_limit_bytes,mem_used_bytes,mem_cache_bytes,gpus,gpu_util,gpu_mem_bytes,source,* ]]
	[[ ${lines[8]} == n008,32,0,68719476736,0,0,1,0,0,cgroup2,* ]]
	[[ ${lines[9]} == n009,32,,68719476736,,,1,,,scheduler,* ]]
	[[ $stderr == *"The totals are of the 8 of 9 nodes that answered"* ]]
}

@test "a whole recording is summed up, without the moments after the job's last process" {
	{
		head -2 use
		for sample in 0:1000:5:1 10:2000:9:3 30:5000:7:2 40:0:0:0; do
			IFS=: read -r time millicores bytes processes <<<"$sample"
			jq -cn "{frame: {time_ms: (1767268800000 + 1000 * $time), samples: [range(4) |
				{source: \"proc\", millicores: $millicores, mem_bytes: $bytes, processes: $processes}]}}"
		done
	} >short
	job --load short --json
	holds '.[0] | [.cores_used, .mem_used_bytes, .processes, .elapsed] == [4, 9, 3, 30]'
}

@test "--until stops a replay early" {
	job --load use --until 2026-01-01T12:02:00 --json
	holds '.[0] | .time == "2026-01-01T12:01:50+00:00" and .elapsed == 110'
	job --load use --until 2025 && one_sentence 1 "holds no job before that time"
}

@test "--interval takes a unit, and --fields is read as in other commands" {
	job --load use --interval 1m --csv --fields 'node%20 cores' --fields NODE
	[[ $status == 0 && ${lines[0]} == node,cores ]]
	job --load use --interval 2h && one_sentence 2 "from 0.2 to 3600"
}

@test "a damaged line is reported and left out, and a line still being written is passed over" {
	sed -i '5s/.\{20\}$//' use
	printf '{"frame":{"time_ms":17' >>use
	job --load use --json
	[[ $status == 3 && $stderr == *"use:5: this line is damaged; 1 in all"* ]]
	holds '.[0].elapsed == 250'
}

@test "files that are no recordings, and wrong options, are refused in one sentence" {
	echo notes >notes
	job --load notes && one_sentence 1 "notes is not a recording"
	job --load /dev/zero && one_sentence 1 "is not a recording"
	job --load absent && one_sentence 1 "No such file"
	job --load use --html ./use && one_sentence 2 "would overwrite the recording"
	job --load use --watch && one_sentence 2 "needs a terminal"
	job --load use --web --csv && one_sentence 2 "does not go with a live view"
	job --load use --fields node,colour && one_sentence 2 'no field "colour"'
	job 1 --interval 0 && one_sentence 2 "from 0.2 to 3600"
	job 1 --port 80 && one_sentence 2 "--port needs --web"
	sed -i '1s/1/2/' use
	job --load use && one_sentence 1 "recorded by a later corehour"
}

@test "a job's name stays text" {
	record 1 1 $'=1+1\e[2J\nx'
	job --load use && says '(=1+1\x1b[2J\nx)'
	job --load use --csv --noheader --fields name
	[[ $output == "\"'=1+1"* ]]
	watch
	shows '\(=1\+1\\x1b\[2J\\nx\)'
}

@test "500 nodes fit 80x24, with the outliers first, and can be sorted and scrolled" {
	record 500 12
	watch
	shows 'q quit.*sort:outliers'
	mapfile -t lines <<<"$output"
	[[ ${lines[8]} == "n500  no answer by ssh" && ${lines[9]} == "n499    0.0/32 "*"____________" ]]
	terminal send-keys s
	shows '^n001 .*■■■■■.*[▅▆▇]{12}'
	terminal send-keys End
	shows '500/500'
	shows '^n500'
	terminal send-keys g
	shows '^n001 +GPU-00000c1e'
	terminal send-keys a
	shows '#SBATCH --nodes=499'
	terminal send-keys q
	shows 'status 0'
}

@test "the view survives any size, and a terminal without Unicode" {
	watch LC_ALL=C
	shows '^n001 .*######'
	for size in 5:2 1:1 200:50; do
		terminal resize-window -x "${size%:*}" -y "${size#*:}"
	done
	shows 'Advice: n003 is idle.*ask for fewer nodes'
	[[ $(wc -l <<<"$output") == 50 ]]
	terminal send-keys C-c
	shows 'status 0|^$'
}
