#!/usr/bin/env bats
load history

# as_spreadsheet SEPARATOR: the JSON export's steps and jobs as a spreadsheet would save sacct's rows.
as_spreadsheet() {
	python3 -c '
import csv, sys
rows = open(sys.argv[1], encoding="utf-8").read().replace("line1\nline2", "l").replace("first\nsecond", "f")
csv.writer(sys.stdout, delimiter=sys.argv[2]).writerows(row.split("\x1f") for row in rows.splitlines())' \
		"$SLURM/sacct-typical-unit-separator.txt" "$1"
}

figures() { csv report user,jobs,core_seconds,cpu_hours,mem_eff --by user "$@"; }

@test "compressed files, folders and standard input" {
	mkdir -p logs/deeper
	for packer in gzip xz bzip2 zstd; do
		"$packer" <"$SACCT" >"logs/deeper/$packer"
		same "$(totals --file "logs/deeper/$packer")" 29,319
		same "$(totals --file - < <(cat "logs/deeper/$packer"))" 29,319
	done
	echo rubbish >logs/.hidden
	ln -s .. logs/deeper/circle
	same "$(corehour import logs 2>/dev/null)" "Runs: 29 new, 0 updated, 0 unchanged, 0 skipped"
}

@test "CRLF, a byte order mark and blank lines change nothing in any format" {
	for log in "$SACCT" "$PBS" "$GRID_ENGINE" "$SLURM"/{jobcomp-filetxt.log,sacct-long.txt} "$WRITTEN"/*.{log,acct,swf,json,jsonl}; do
		{ printf '\xef\xbb\xbf\r\n' && sed 's/$/\r/' "$log" && printf '\r\n  \r\n'; } >in
		corehour report --file in >/dev/null 2>&1
		same "$log $(figures --file in)" "$log $(figures --file "$log")"
	done
}

@test "a title, the command, or another letter case in the header changes nothing" {
	zcat "$SLURM/sacct.json.gz" >sacct.json
	for log in "$SACCT" "$SLURM/sacct-long.txt" sacct.json; do
		{ printf 'Usage, December\n\n[root@head ~]# sacct -P -o JobID,User,State\n' && cat "$log"; } >in
		corehour report --file in >/dev/null 2>&1
		same "$(figures --file in)" "$(figures --file "$log")"
	done
	same "$(sed '1s/.*/\L&/' "$SACCT" | figures --file -)" "$(figures --file "$SACCT")"
}

@test "commas, semicolons and tabs with quoting" {
	for separator in ',' ';' $'\t'; do
		same "$(as_spreadsheet "$separator" | figures --file -)" "$(figures --file "$SLURM/sacct-typical-D.psv")"
	done
}

@test "a step whose .0 a spreadsheet dropped is still a step" {
	same "$(as_spreadsheet , | sed 's/^\([0-9]*\)\.0,[0-9]*\.0,/\1,\1,/' | figures --file -)" \
		"$(figures --file "$SLURM/sacct-typical-D.psv")"
}

@test "whole numbers written as 3.0" {
	log in JobID,State,ElapsedRaw,NCPUS 1,COMPLETED,10.0,3.0
	same "$(totals --file in)" 1,30
}

@test "what a spreadsheet or Windows made unreadable is named" {
	log in JobID,State,End,Elapsed '1,COMPLETED,01/02/2025 10:00,0:01:00' '2,COMPLETED,2025-01-02 10:00:00,0.0416'
	fails 3 "a spreadsheet may have rewritten it" import in
	fails 3 'in:3: skipped: Elapsed: "0.0416" is not [days-]HH:MM:SS' import in
	iconv -f UTF-8 -t UTF-16 "$SACCT" >in
	fails 1 "it is UTF-16" import in
	tar cf in corehour.conf
	fails 1 "it is a tar archive" import in
}

@test "a bad record costs only itself" {
	sed '/^3|/s/|00:00:04|/|1:xx|/' "$SLURM/sacct-typical-X.psv" >in
	fails 3 'in:4: skipped: Elapsed: "1:xx" is not [days-]HH:MM:SS' import in
	[[ $output == *"Runs: 27 new, 0 updated, 0 unchanged, 1 skipped" ]]
	same "$(totals)" 27,312
}

@test "a bad optional field does not cost the job" {
	log in 'JobID|State|End|Elapsed|NCPUS|Timelimit' '1|COMPLETED|1735689700|00:00:10|2|soon'
	same "$(csv jobs core_seconds,timelimit --file in)" 20,
	said 'Timelimit: "soon" cannot be read'
}

@test "impossible sizes and times are skipped" {
	log in 'JobID|State|Start|End|NCPUS' '1|COMPLETED|1735689700|1735689600|1' '2|COMPLETED|1735689600|1735689700|999999999999999'
	fails 3 "in:2: skipped: it ends before it starts" import in
	fails 3 "in:3: skipped: its size is beyond belief" import in
}

@test "a file that is no log is refused, and the others are read" {
	fails 1 "README.md: it is not a known kind of accounting log" import "$ROOT/README.md"
	fails 1 "missing: No such file" import missing
	fails 3 "Runs: 29 new" import "$ROOT/README.md" "$SACCT"
	fails 2 "there is no type" import --type csv "$SACCT"
	fails 0 "it is empty" import corehour.conf
}

@test "a compressed file that is cut short is reported" {
	"$ROOT/examples/make-sacct-log" 20000 2>/dev/null | gzip >whole.gz
	head -c 300000 whole.gz >in
	fails 3 "damaged or cut short" import in
	corehour import whole.gz
	same "$(totals)" "$(totals --file whole.gz)"
}

@test "input past the limits is refused" {
	fails 1 "line 2 is longer than the limit of 16 MiB" import - < <(echo 'JobID|User' && cat /dev/zero)
	fails 1 "nested deeper than the limit of 64" import - < <(printf '{"jobs":' && yes '[')
}

@test "joined exports are read unless their columns differ" {
	same "$(cat "$SACCT" "$SACCT" | totals --file -)" 29,319
	cat "$SACCT" "$SLURM/sacct-typical-D.psv" >in
	fails 3 "a header with other columns" import in
}
