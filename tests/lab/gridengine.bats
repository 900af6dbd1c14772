#!/usr/bin/env bats
# `corehour job` as an ordinary user on real Grid Engine.

load suite

setup_file() { start_lab gridengine-lab; }
teardown_file() { stop_lab; }
setup() { need_lab; }
teardown() { ((EUID != 0)) || as root qdel -u '*' || true; }

# The script is on standard input. It runs in a login shell, which sets its own PATH.
submit() { { echo "PATH=$LAB/tools:\$PATH" && cat; } | as alice qsub -terse -cwd "$@" | cut -d. -f1; }

@test "cores and memory are within 10%, also of a process that has left its parent and environment" {
	echo 'load cores=0.05 hold=50 ready=known' | submit
	id=$(submit -pe smp 2 -l h_vmem=1G,h_rt=600 <<-END
		(setsid env -i $LAB/tools/load hold=100 ready=known &)
		load cores=0.4 hold=200 file=400 ready=busy
	END
	)
	eventually has_lines 2 "$(home alice)/known"
	eventually has_lines 1 "$(home alice)/busy"
	eventually agrees_with_kernel "$id" "$(<"$(home alice)/busy")"
	holds 'map([.node, .cores, .mem_limit_bytes, .time_limit, .source]) == [["head", 2, (2048 | MiB), 600, "proc"]]'
	holds '.[0].mem_used_bytes | near(300 | MiB)'
	run --separate-stderr as bob corehour job "$id"
	one_sentence 1 "belongs to alice"
}

@test "array tasks are told apart, know themselves, and show their spread when they have ended" {
	id=$(submit -t 1-2 <<-'END'
		load hold=$((100 * SGE_TASK_ID)) ready=tasks &
		until test -e go; do sleep 0.2; done
		corehour job --csv --noheader --fields job >task.$SGE_TASK_ID
		kill $!
	END
	)
	eventually has_lines 2 "$(home alice)/tasks"
	job_holds '.[0].mem_used_bytes | near(200 | MiB)' "$id.2"
	as alice touch go
	eventually job_says "2 tasks: 2 COMPLETED" "$id"
	says "(2 ended)"
	[[ $(<"$(home alice)/task.2") == "$id.2" ]]
}

@test "a waiting job says why, and an unknown id gets one sentence" {
	id=$(submit -pe smp 30 <<<true)
	eventually job_says 'Why it waits: cannot run in PE "smp"' "$id"
	job 999 && one_sentence 1 "Grid Engine knows no job 999"
}

@test "an agent ties the processes of each task to it, also one that has left its parent and environment" {
	local corehour=(corehour --config /dev/null --db "$LAB/run/agent.db")
	procs_are() {
		output=$(as root "${corehour[@]}" procs --csv -n --by job,command --sort job -o job,command,processes "${@:2}" | xargs)
		[[ $output == "$1" ]]
	}
	as root cp "$LAB/tools/load" "$LAB/tools/escapee"
	as root setsid --fork "${corehour[@]}" agent --frequency 1 --state-folder "$LAB/run/agent" &>/dev/null
	id=$(submit -t 1-2 <<-END
		(setsid env -i $LAB/tools/escapee &)
		nproc
		load
	END
	)
	eventually procs_are "${id}_1,escapee,1 ${id}_2,escapee,1" --command escapee
	eventually procs_are "${id}_1,nproc,1 ${id}_2,nproc,1" --command nproc --user alice
}
