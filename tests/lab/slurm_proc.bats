#!/usr/bin/env bats
# `corehour job` as an ordinary user on real Slurm that uses no cgroups.

load slurm

setup_file() { LAB_CGROUP=no start_lab slurm-lab; }
teardown_file() { stop_lab; }
setup() { need_lab; }

@test "cores and memory are within 10%, and the page cache is unknown" {
	start_known_job
	measure_known_job proc step
	holds 'all(.mem_cache_bytes == null)'
}

@test "a heterogeneous job has a line for each component" {
	check_heterogeneous_job
}
