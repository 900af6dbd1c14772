#!/usr/bin/env bats
# What the soak has found that takes a false clock to show. libfaketime cannot share a process with ASan.
load ../cli/history

# in_python EXPRESSION: its value, in terms of the soak's modules.
in_python() { (cd "$BATS_TEST_DIRNAME" && python3 -Bc "import rig, work; print($1, end='')"); }

# with_clock SETTING COMMAND...
with_clock() { LD_PRELOAD=$(in_python rig.FAKETIME) FAKETIME=$1 "${@:2}"; }

stand_in() {
	mkdir bin
	for name in sacct sacctmgr scontrol squeue; do ln -s "$BATS_TEST_DIRNAME/slurm" "bin/$name"; done
	export PATH=$PWD/bin:$PATH SLURM=$PWD
	log corehour.conf '[corehour]' 'scheduler = slurm'
	in_python work.HEADER >ended
	touch queue
}

# ends ID SECONDS_AGO: a job of one core and a minute.
ends() { in_python "work.Job($1, 'p', $(date +%s) - $2 - 60, 60, 1).record()" >>ended; }

@test "jobs that ended while the clock was weeks ahead are read once it is right" {
	stand_in
	ends 1 7200
	corehour sync --since 1d
	with_clock +10d corehour sync
	ends 2 3600
	with_clock +10d corehour sync
	corehour sync
	same "$(totals)" 2,120
}

@test "a scheduler's command that hangs is ended, with all that it has started" {
	stand_in
	rm bin/scontrol
	# The lock is free once the last of its processes has gone.
	printf '#!/usr/bin/env bash\nexec 9>held\nflock 9\nsource "%s"\n' "$BATS_TEST_DIRNAME/slurm" | install /dev/stdin bin/scontrol
	for way in hangs-at-exit hangs-inside; do
		echo scontrol $way >trouble
		run -1 with_clock '+0 x60' timeout 1800 "$COREHOUR" --config corehour.conf sync
		same "$output" "corehour: scontrol did not answer in time"
		flock --wait 10 held true
	done
}

@test "credits that a wrong clock let lapse are back once it is right" {
	job=(--user alice --project physics --cores 2)
	corehour project add physics --member alice
	corehour bank deposit physics 100 --until +30d
	corehour bank hold --job 1 "${job[@]}" --time 5:00:00
	with_clock +40d corehour bank charge --job 1 --elapsed 1:00:00
	same "$(with_clock +40d csv balance spent,balance)" 2.000000,0.000000
	same "$(csv balance spent,balance)" 2.000000,98.000000
	corehour bank hold --job 2 "${job[@]}" --time 49:00:00
	corehour bank charge --job 2 --elapsed 4:00:00
	corehour bank check
	same "$(with_clock +40d corehour bank deposits --csv --noheader --fields remaining,lapsed)" 0.000000,90.000000
	same "$(with_clock +40d corehour bank statement physics --csv --fields kind,amount | grep lapse)" lapse,-90.000000
}
