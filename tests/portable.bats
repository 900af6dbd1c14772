#!/usr/bin/env bats
# What `make portable` links runs on the glibc of RHEL 8, with no other library.

load support/watching

setup() {
	folder=$(dirname "$COREHOUR")/portable
	"$BATS_TEST_DIRNAME/helpers/portable" "$COREHOUR" || { (($? == 77)) && skip "it needs micromamba or SYSROOT"; }
	cd "$BATS_TEST_TMPDIR" || return
}

on_old_glibc() { "$folder/sysroot/lib64/ld-2.28.so" --library-path "$folder/sysroot/lib64" "$folder/corehour" "$@"; }

@test "it needs only glibc's own libraries, and no symbol newer than 2.28" {
	run -0 objdump --private-headers "$folder/corehour"
	[[ $(awk '$1 == "NEEDED" && $2 !~ /^(ld-linux|lib(c|m|dl|pthread)\.so)/' <<<"$output") == "" ]]
	[[ $(grep -o 'GLIBC_[0-9.]*' <<<"$output" | sort --version-sort | tail -1) == GLIBC_2.@(1?|2[0-8]) ]]
}

@test "under glibc 2.28's loader it replays a recording, reads a compressed log and runs a scheduler's command" {
	"$BATS_TEST_DIRNAME/helpers/make-recording" 2 3 >use
	run -0 on_old_glibc job --load use
	says "Job 1234 (relax) of alice: RUNNING"
	printf 'JobID|User|NCPUS|Start|End|State\n1|alice|4|2025-01-01T00:00:00|2025-01-01T02:00:00|COMPLETED\n' | zstd >log
	run -0 --separate-stderr on_old_glibc report --file log --json
	holds '.[0].core_hours == 8'
	PATH=$BATS_TEST_DIRNAME/helpers:$PATH QUEUED=/dev/null FINISHED=/dev/null XDG_DATA_HOME=$PWD \
		run --separate-stderr on_old_glibc job 5 --scheduler pbs
	one_sentence 1 "PBS knows no job 5"
}
