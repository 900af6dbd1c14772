#!/usr/bin/env bats
# Advice on arrays, several jobs and workflows, and on idle GPUs. Most jobs have 16 cores and 64G for a day.
# This suite runs on both engines.
# shellcheck disable=SC2154 # bats and start_server set variables
load bank
load ../support/watching

T=1740000000

setup_file() { export PATH=$BATS_TEST_DIRNAME/../helpers/no-scheduler:$PATH; }

# ran ID NAME STATE MINUTES CORES_USED PEAK [MEMORY] [USER] [DELAY]: prints the rows of a job and its batch step.
ran() {
	local start=$((T + ${9:-0})) cpu=$(($4 * $5)) end=
	[[ $3 == RUNNING ]] || end=$((start + $4 * 60))
	echo "$1|$2|${8:-alice}|$3|$start|$start|$end|1-00:00:00|cpu=16,mem=${7:-64G},node=1|$((cpu / 60)):$((cpu % 60)):00|"
	echo "$1.batch|batch||$3|$start|$start|$end||cpu=16,node=1|$((cpu / 60)):$((cpu % 60)):00|mem=$6"
}

imported() {
	{ echo 'JobID|JobName|User|State|Submit|Start|End|Timelimit|AllocTRES|TotalCPU|TRESUsageInTot' && cat; } >sacct
	quietly import sacct
}

summed_up() { jq -r 'map("\(.jobs) \(.cores) \(.mem_bytes / 1073741824) \(.time_limit / 60)") | join("; ")'; }
requests() { corehour job "$@" --rows requests --json 2>>messages | summed_up; }

@test "the tasks that ran out of memory are named and get their own request, and the rest keep their advice" {
	for task in {1..200}; do
		if [[ $task =~ ^(7|42|43|190)$ ]]; then
			ran "100_$task" align OUT_OF_MEMORY 20 1 64G
		else
			ran "100_$task" align COMPLETED $((task == 99 ? 100 : 60)) 1 $((task == 5 ? 4 : 2))G
		fi
	done | imported
	same "$(requests 100)" "100_[1-6,8-41,44-189,191-200] 1 6 150; 100_[7,42-43,190] 16 96 1440"
	same "$(rows kind,group job 100 --rows advice)" "serial,1 spare_memory,1 spare_time,1 out_of_memory,2"
	run -0 corehour job 100
	says "Tasks 100_7, 100_42, 100_43 and 100_190 ran out of memory."
	says "Of the other 196 tasks, the longest took 01:40:00"
	says "#SBATCH --ntasks-per-node=1 --cpus-per-task=1 #SBATCH --mem=6G #SBATCH --time=2:30:00"
	same "$(requests 100 100_7,100_8)" "$(requests 100)"
	same "$(requests '100_[1-4,7]')" "100_[1-4] 1 3 90; 100_7 16 96 1440"
	run -0 corehour job $'100_1 100_2\n100_3,'
	says "3 tasks of array 100 (align) of alice: 3 COMPLETED"

	# A task that still runs may be the largest, also where only the store knows of it.
	ran 100_201 align RUNNING 1 1 1G | imported
	same "$(rows kind job 100 --rows advice)" out_of_memory
}

@test "several ids or a workflow get one request for each group of like jobs, through the API too" {
	{
		ran 1 'nf-ALIGN_(liver)' COMPLETED 60 16 2G
		ran 2 'nf-ALIGN_(lung)' COMPLETED 100 16 4G
		ran 3 'nf-ALIGN_(brain)' OUT_OF_MEMORY 5 16 64G
		ran 4 'nf-ALIGN_(brain)' COMPLETED 600 16 120G 128G alice 900000
		ran 5 'nf-ALIGN_(skin)' COMPLETED 30 16 8G 64G bob
		ran 6 'nf-SORT_(liver)' FAILED 1080 2 40G
		# Its steps ran side by side, and it went on from where it was preempted.
		ran 7 steps PREEMPTED 100 16 1G
		ran 7 steps COMPLETED 20 16 1G 64G alice 9000
		for step in 0 1 2; do echo "7.$step|a||COMPLETED|$((T + 9000))|$((T + 9000))|$((T + 9600))||cpu=1,node=1||mem=3G"; done
	} | imported
	aligned="4 16 128 1440; 1,2 16 6 150; 3 16 128 1440"
	same "$(requests --workflow nf-ALIGN) / $(requests 4 3 2 1)" "$aligned; 5 16 12 50 / $aligned"
	same "$(requests --workflow nf-ALIGN --user bob) / $(requests --workflow nf-ALIGN --since 2025-02-25)" \
		"5 16 12 50 / 4 16 128 1440"
	same "$(requests 6) / $(requests 7)" "6 5 64 1440 / 7 16 15 180"
	run -0 corehour job 6
	says "It used only 2.0 of 16 cores."
	says "see that it keeps 60.0 GiB. It did not complete"
	run -0 corehour job 1,2 4
	says "3 jobs: 3 COMPLETED"
	says "2 jobs (nf-ALIGN) of alice asked for 1 node, 16 cores, 64.0 GiB for 1-00:00:00."
	says "No change is advised for 1 other job."
	corehour job 1 2 --html - | grep -qF 'Of these 2 jobs, the largest'

	fails 1 "job 9 is in no store" job 1 9
	fails 1 'is of the workflow "nf-ALIG"' job --workflow nf-ALIG
	fails 2 "is not a job id" job 1 align
	fails 2 "follow one job" job 1 2 --record use
	fails 2 "or a workflow" job 1 --workflow nf-ALIGN
	fails 2 "at most 1000 ids" job {1..1001}

	alice=$(corehour token create --user alice 2>>messages)
	start_server
	get() { curl -s --unix-socket "$socket" -H "Authorization: Bearer $alice" "http://localhost/api/v1/job-advice?$1"; }
	same "$(get 'workflow=nf-ALIGN&rows=requests' | summed_up) / $(get 'job=1,2,3,4,5&rows=requests' | summed_up)" \
		"$aligned / $aligned"
	same "$(get job=2,3 | jq -r '.[-1] | [.kind, .text, .directive, .jobs] | join("|")')" \
		"out_of_memory|Job 3 ran out of memory. Ask for more.|#SBATCH --mem=96G|3"
	same "$(COREHOUR_TOKEN=$alice "$COREHOUR" --config /dev/null job --workflow nf-ALIGN --rows requests --json | summed_up)" \
		"$aligned"
}

@test "no request rests on the small jobs of a group alone" {
	{
		ran 1_1 cut COMPLETED 2 16 1G && ran 1_2 cut CANCELLED 30 16 1G
		ran 2_1 brief COMPLETED 2 1 60G
		echo "2_2|brief|alice|COMPLETED|$T|$T|$((T + 30))|1-00:00:00|cpu=16,mem=64G,node=1|00:08:00|mem=60G"
		ran 3 nightly COMPLETED 100 16 8G && ran 3 nightly COMPLETED 10 16 1G 64G alice 90000
		ran 4 old TIMEOUT 1440 16 60G 64G bob && ran 4 new COMPLETED 60 16 2G 64G alice 9000000
	} | imported
	same "$(requests 1) / $(requests 2)" "1_[1-2] 16 1.5625 1440 / 2_[1-2] 16 64 10"
	same "$(requests --workflow nightly) / $(requests 4)" "3,3 16 12 150 / 4 16 3 90"

	log killed 'JobID|JobName|User|State|ExitCode|Start|End|AllocTRES|TRESUsageInTot' \
		"5|k|alice|COMPLETED|0:0|$T|$((T + 3600))|cpu=1,mem=64G,node=1|mem=2G" \
		"6|k|alice|FAILED|137:0|$T|$((T + 3600))|cpu=1,mem=64G,node=1|mem=2G"
	quietly import killed
	run -0 corehour job 1 5 6
	says "That rests on runs that did not complete"
	says "Job 6 ended with exit code 137, and may have run out of memory"
}

@test "whether a GPU was idle depends on neither the filters nor who asks" {
	# The Slurm of the cluster b cannot read its GPUs, and says 0 of all. That of a could not before bob's job, on the
	# same day as di's began, and has never read an mi100.
	log sacct 'JobID|Cluster|User|State|Start|End|AllocTRES|TRESUsageInMax' \
		"1|a|bob|COMPLETED|$T|$((T + 3600))|cpu=1,gres/gpu=1|gres/gpuutil=97" \
		"2|a|ann|FAILED|$((T + 9000000))|$((T + 9036000))|cpu=1,gres/gpu=2|gres/gpuutil=0" \
		"3|b|cy|COMPLETED|$T|$((T + 3600))|cpu=1,gres/gpu=1|gres/gpuutil=0" \
		"4|a|di|FAILED|$((T - 60))|$((T + 9000001))|cpu=1,gres/gpu=1|gres/gpuutil=0" \
		"5|a|ann|FAILED|$((T - 9000000))|$((T - 8900000))|cpu=1,gres/gpu=1|gres/gpuutil=0" \
		"6|a|cy|COMPLETED|$((T + 60))|$((T + 3600))|cpu=1,gres/gpu=1,gres/gpu:mi100=1|gres/gpuutil=0"
	quietly import sacct
	idle() { rows user,idle_gpu_hours report --by user --sort user "$@"; }
	same "$(idle)" "ann,20 bob,0 cy, di,"
	same "$(idle --user ann) / $(idle --since 2025-05) / $(idle --state failed) / $(idle --length 2h-)" \
		"ann,20 / ann,20 di, / ann,20 di, / ann,20 di,"
	same "$(idle --until "$(date -d @$((T - 30)) +%FT%T)")" "ann, di,"
	ann=$(corehour token create --user ann 2>>messages)
	start_server
	same "$(COREHOUR_TOKEN=$ann "$COREHOUR" --config /dev/null report --waste --json | jq -c 'map(.idle_gpu_hours)')" "[20]"
}
