#!/usr/bin/env bats
# shellcheck disable=SC2154 # start_server sets url
# This suite runs on both engines.
load bank

# slurm_job ID CLUSTER ACCOUNT: writes `job`, which takes 4 core-hours.
slurm_job() {
	local start=$((1740000000 + $1 * 86400))
	log job 'JobID|Cluster|User|Account|QOS|Submit|Start|End|NCPUS|State' \
		"$1|$2|ann|$3|high|$start|$start|$((start + 3600))|4|COMPLETED"
}

import_job() { slurm_job "$@" && quietly import job; }

# pbs_job ID PROJECT: the same from PBS.
pbs_job() {
	local start=$((1740000000 + $1 * 86400))
	log job "02/20/2025 00:00:00;E;$1.head;user=ann group=g project=$2 jobname=j queue=q ctime=$start qtime=$start start=$start $(
	)exec_host=n1/0*4 Resource_List.ncpus=4 end=$((start + 3600)) Exit_status=0 resources_used.walltime=01:00:00"
}

costs() { rows cluster,cost report --by cluster --sort cluster "$@"; }

@test "settings that come before a Slurm cluster's jobs meet them in any capitals" {
	quietly rate set --cluster Hydra --per-core-hour 2 --since 2025
	quietly cluster set HYDRA --cores 8 --since 2025
	quietly project add phys --default-for ann@HyDra --share HYDRa=3
	import_job 1 hydra ''
	same "$(rows cluster,project,cost report --by cluster,project)" hydra,phys,8
	same "$(corehour cluster list --csv -n | cut -d, -f1,3) $(rows default_for,share project list)" "hydra,8 ann@hydra,hydra=3"
}

@test "options, filters and the config meet a Slurm cluster's jobs in any capitals" {
	import_job 1 hydra phys
	slurm_job 2 '' phys
	quietly import job --as-cluster HYDRA
	quietly rate set --cluster Hydra --per-core-hour 2 --since 2025 --recharge
	same "$(costs --cluster other,HYDRA --account PHYS --qos High --project Phys)" hydra,16
	log corehour.conf '[corehour]' 'cluster = HYDRA'
	same "$(rows amount bank quote --user ann --time 1:00:00)" 2
	log corehour.conf '[cluster Hydra]' 'project_from = wckey'
	same "$(rows project report --by project)" '""'
}

@test "a project in capitals pays for Slurm's jobs, and hooks may name it in any" {
	quietly project add Physics --member ann
	quietly bank deposit PHYSICS 100 --since 2025
	import_job 1 hydra physics
	quietly bank hold --job 2 --cluster HYDRA --user ann --project PHYSICS --time 1:00:00
	same "$(standing physics)" 4,1,95
	quietly bank charge --job 2 --cluster Hydra --elapsed 0:30:00
	same "$(standing Physics) $(rows project,cost report --by project --project physics --tree)" "4.5,0,95.5 Physics,4"
}

@test "other schedulers' names keep their case" {
	quietly rate set --cluster vega --per-core-hour 2 --since 2025
	quietly project add phys --member ann
	quietly bank deposit phys 100 --since 2025
	pbs_job 1 phys && quietly import job --as-cluster Vega
	pbs_job 2 PHYS && quietly import job --as-cluster Vega
	same "$(rows cluster,project,cost report --by cluster,project --sort project) $(standing phys)" "Vega,PHYS,8 Vega,phys,8 8,0,92"
	same "$(costs --project PHYS)" Vega,8
	fails 4 'There is no project "PHYS"' admit --user ann --project PHYS --cluster Vega
}

@test "after a rename, logs and hooks with the old name count under the new one" {
	quietly project add phys --member ann
	quietly bank deposit phys 100 --since 2025
	quietly rate set --cluster old --per-core-hour 2 --since 2025
	import_job 1 old phys
	quietly cluster rename old mid
	quietly cluster rename mid new
	import_job 1 old phys
	import_job 2 old phys
	import_job 3 mid phys
	same "$(costs) $(rows amount bank hold --job 4 --cluster OLD --user ann --project phys --time 1:00:00)" "new,24 2"
	same "$(corehour cluster list --csv -n | cut -d, -f1) $(standing phys)" "new 24,2,74"
	fails 1 'there is no cluster "old"' cluster rename old other
}

@test "after the default cluster is renamed, what names no cluster follows it" {
	import_job 1 '' phys
	quietly cluster rename default hydra
	quietly rate set --cluster hydra --per-core-hour 2 --since 2025 --recharge
	import_job 2 '' phys
	same "$(costs) $(rows amount bank quote --user ann --time 1:00:00)" "hydra,16 2"
}

@test "--forget frees the old name, and two clusters can swap names" {
	import_job 1 a phys
	quietly cluster rename a b
	quietly cluster rename a b --forget
	import_job 2 a phys
	import_job 3 a phys
	same "$(costs)" "a,8 b,4"
	for step in "a c" "b a" "c b"; do quietly cluster rename "${step% *}" "${step#* }"; done
	import_job 4 b phys
	same "$(costs)" "a,4 b,12"
}

@test "a cluster's token goes on working after a rename, and for no other cluster" {
	import_job 1 old phys
	import_job 2 other phys
	token=$(corehour token create --cluster OLD)
	quietly cluster rename old new
	start_server --listen 127.0.0.1:0
	slurm_job 3 old phys
	COREHOUR_TOKEN=$token quietly import job --server "$url"
	COREHOUR_TOKEN=$token quietly admit --user ann --cluster old --server "$url"
	slurm_job 4 other phys
	COREHOUR_TOKEN=$token fails 4 'are of the cluster "other", not "new"' import job --server "$url"
	same "$(costs)" "new,8 other,4"
	slurm_job 2 old phys
	COREHOUR_TOKEN=$token fails 1 "is already stored under another cluster;" import job --server "$url"
}

# The store has rates, a default and a share for "Hydra", whose job is of "hydra" and the account "phys"; a project
# "Phys"; and a job that was imported as of "Vega".
@test "a store of format 10 has its settings joined to their jobs, and its runs left as they are" {
	only_on_sqlite
	gunzip <"$ROOT/tests/data/stores/format-10-capitals.db.gz" >store.db
	same "$(corehour cluster list --csv -n | cut -d, -f1 | paste -sd ' ') $(rows share project list)" "Vega hydra hydra=2"
	quietly bank recharge phys --recharge
	same "$(standing Phys)" 24,0,76
	log job 'JobID|Cluster|User|Submit|Start|End|NCPUS|State' '7|vega|bob|1740000000|1740000000|1740003600|2|COMPLETED'
	quietly import job
	same "$(costs)" "Vega,2 hydra,24"
}
