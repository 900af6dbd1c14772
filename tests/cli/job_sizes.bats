#!/usr/bin/env bats
# The size of PBS's, Torque's and LSF's jobs. This suite runs on both engines.
load bank

EXPORTS=$ROOT/tests/data/exports
START=1735732800

# pbs TYPE PAIR...: a record of job 1, which started at $START.
pbs() { echo "01/01/2025 12:00:00;$1;1.srv;user=alice group=g project=physics jobname=n queue=q ctime=$START start=$START ${*:2}"; }

# ended HOURS PAIR...
ended() { pbs E "${@:2}" "end=$((START + $1 * 3600)) Exit_status=0 resources_used.walltime=$1:00:00"; }

# on CORES NODE...: where a job is that has so many cores on each.
on() {
	local node hosts='' vnodes=''
	for node in "${@:2}"; do hosts+="+$node/0*$1" vnodes+="+($node:ncpus=$1)"; done
	echo "exec_host=${hosts#+} exec_vnode=${vnodes#+}"
}

size_of() { ended 1 "$@" >in && csv jobs ncpus,nnodes,gpus,mem --file in; }

# Imports the logs into a new store, and prints the jobs and their core-hours.
after() {
	local name
	use_new_store store
	for name; do quietly import "$name"; done
	rows jobs,core_hours report
}

# three_phases WALLTIME: writes day0 to day3, and all, for a job that gives a node back then and after 3 of its 7 hours.
three_phases() {
	pbs S "$(on 8 a b c)" resource_assigned.ncpus=30 >day0
	{ pbs u "$(on 8 a b c)" "resources_used.walltime=$1" && pbs c "$(on 8 a b)" resource_assigned.ncpus=20; } >day1
	{ pbs u "$(on 8 a b)" resources_used.walltime=3:00:00 && pbs c "$(on 8 a)" resource_assigned.ncpus=10; } >day2
	{ pbs e "$(on 8 a)" resources_used.walltime=7:00:00 && ended 7 "$(on 8 a b c)"; } >day3
	cat day? >all
}

# all_orders_give JOBS,CORE_HOURS: the logs day0 to day3 have one job of three phases.
all_orders_give() {
	local order days
	for order in {0..3}{0..3}{0..3}{0..3}; do
		[[ $order == *0* && $order == *1* && $order == *2* && $order == *3* ]] || continue
		mapfile -t days < <(fold -w 1 <<<"$order" | sed 's/^/day/')
		after "${days[@]}" >total
		same "$order $(<total) $(rows state jobs)" "$order $1 RESIZING RESIZING COMPLETED"
	done
}

# lsf HOSTS REQUEST [PEAK_KB]: a job of one hour with this effective resource requirement.
lsf() {
	sed "s|0 1 \"h1\" 64|0 $1 64|; s|\"select[^\"]*\"|\"$2\"|; s| 0 4096 0 | 0 ${3:-4096} 0 |" "$EXPORTS/lsf-rusage.lsb.acct"
}

lsf_size() { lsf "$@" >in && csv jobs gpus,mem --file in; }

@test "PBS: a job that gives nodes back counts at each size for as long as it had it" {
	same "$(after "$EXPORTS"/pbs-released-nodes.log{,})" 1,416
	same "$(rows state,ncpus,nnodes,elapsed jobs)" "RESIZING,128,4,3600 COMPLETED,32,1,32400"
	same "$(csv jobs core_seconds,cpu_eff --file "$PBS" -j 93)" "8,0.03125 24,0.03125"
}

@test "PBS: phases in several days' logs add up in any order, and a missing log is named" {
	{ pbs S "$(on 8 a b c)" && pbs u "$(on 8 a b c)" resources_used.walltime=1:00:00 && pbs c "$(on 8 a b)"; } >day1
	{ pbs u "$(on 8 a b)" resources_used.walltime=3:00:00 && pbs c "$(on 8 a)"; } >day2
	{ pbs e "$(on 8 a)" resources_used.walltime=10:00:00 && ended 10 "$(on 8 a b c)"; } >day3
	local order
	for order in 123 132 213 231 312 321; do
		same "$order $(after "day${order:0:1}" "day${order:1:1}" "day${order:2}" day1 day3)" "$order 1,112"
		same "$(rows state jobs)" "RESIZING RESIZING COMPLETED"
	done
	: >messages
	same "$(after day1 day2 day3)/$(grep -c warning messages)" 1,112/0
	same "$(after day3)" 1,80
	said "job 1 gave nodes back"
}

@test "PBS: an E record that is read apart from its phases does not bring the first size back" {
	tail -1 "$EXPORTS/pbs-released-nodes.log" >end
	head -3 "$EXPORTS/pbs-released-nodes.log" >phases
	same "$(after "$EXPORTS/pbs-released-nodes.log" end) $(after end phases) $(after phases end)" "1,416 1,416 1,416"
}

@test "PBS: each phase keeps the nodes that were set aside for it, though the job did not ask for whole ones" {
	three_phases 1:00:00
	same "$(after all all)" 1,110
	[[ $(<messages) != *"whole nodes"* ]]
	all_orders_give 1,110
}

@test "PBS: nodes that are given back before the first poll" {
	three_phases 0:00:00
	same "$(after all all)" 1,100
	all_orders_give 1,100
	{ pbs e "$(on 8 a b)" resources_used.walltime=7:00:00 && ended 7 "$(on 8 a b c)"; } >last
	cat day0 day1 last >all
	same "$(after all all) $(after day0 day1 last) $(after last day1 day0)" "1,140 1,140 1,140"
	[[ $(<messages) != *"whole nodes"* ]]
}

@test "PBS: a job that never started has no usage, whatever its walltime" {
	pbs E exec_host=a/0-3 "end=$START" resources_used.walltime=482148:00:00 | sed "s/start=$START/start=0/" >in
	same "$(totals --file in)" 1,0
}

@test "PBS: nodes given back one by one between two polls" {
	{
		pbs u "$(on 8 a b c)" resources_used.walltime=1:00:00 && pbs c "$(on 8 a b)"
		pbs u "$(on 8 a b)" resources_used.walltime=1:00:00 && pbs c "$(on 8 a)"
		pbs e "$(on 8 a)" resources_used.walltime=2:00:00 && ended 2 "$(on 8 a b c)"
	} >in
	same "$(after in)/$(grep -c warning messages)" 1,32/0
}

@test "PBS: a job that gave nodes back is charged for its parts" {
	physics
	quietly bank deposit physics 1000 --since 2024
	sed 's/project=vision/project=physics/' "$EXPORTS/pbs-released-nodes.log" | sed 's/=17980/=17380/g' >in
	quietly import in
	same "$(standing)" 416,0,584
	books_are_sound
}

@test "PBS: a job that takes whole nodes counts for them where its start says how large they are" {
	pbs S "$(on 1 a)" Resource_List.place=scatter:exclhost resource_assigned.mem=256gb resource_assigned.ncpus=64 >start
	ended 10 "$(on 1 a)" Resource_List.mem=1gb Resource_List.place=scatter:exclhost >end
	same "$(after start end end)/$(grep -c warning messages)" 1,640/0
	same "$(rows mem jobs)" 274877906944
	same "$(after end start)" 1,640
	said "job 1 held whole nodes"
}

@test "PBS: a node that is exclusive by its own setting counts whole too" {
	{ pbs S "$(on 1 a)" resource_assigned.ncpus=64 && ended 10 "$(on 1 a)"; } >in
	same "$(after in in)/$(grep -c warning messages)" 1,640/0
}

@test "PBS: whole nodes of an unknown size are named" {
	same "$(totals --file "$EXPORTS/pbs-exclhost.log")" 1,36000
	said "job 2 held whole nodes"
	for request in naccesspolicy=singlejob node_exclusive=true x=NACCESSPOLICY:SINGLEJOB nodes=1#excl; do
		: >messages
		size_of exec_host=a/0 "Resource_List.$request"
		said "job 1 held whole nodes"
	done
}

@test "PBS: whole nodes that are given back" {
	local whole=Resource_List.place=excl
	{
		pbs S "$(on 1 a b)" $whole resource_assigned.ncpus=128
		pbs u "$(on 1 a b)" $whole resources_used.walltime=1:00:00
		pbs c "$(on 1 a)" $whole resource_assigned.ncpus=64
	} >day1
	{ pbs e "$(on 1 a)" $whole resources_used.walltime=3:00:00 && ended 3 "$(on 1 a b)" $whole; } >day2
	same "$(after day1 day2)" 1,256
	same "$(after day2 day1 day1)" 1,256
}

@test "PBS and Torque: the ways to state cores" {
	same "$(totals --file "$EXPORTS/cray-mppwidth.pbs")" 1,230400
	same "$(size_of exec_host=a/0 Resource_List.mpp{width=10,depth=4,nppn=4,mem=1kb})" 40,3,,10240
	same "$(size_of exec_host=a/0 Resource_List.ncpus=2)" 2,1,,
	same "$(size_of exec_host=a/0-3 Resource_List.ncpus=1 Resource_List.nodes=1:ppn=4)" 4,1,0,
	same "$(size_of 'exec_host=a/0*0' Resource_List.ncpus=48)" 48,1,,
	same "$(size_of exec_host=a/0 Resource_List.size=64)" 64,1,,
	same "$(size_of exec_host=a/0-3 Resource_List.size=2mb)" 4,1,,
	same "$(size_of exec_host=a+b Resource_List.nodes=2:ppn=8)" 16,2,0,
	same "$(size_of Resource_List.procs=12)" 12,,,
	same "$(size_of Resource_List.nodes=2:ppn=4+n7:ppn=2+3)" 13,,0,
	same "$(size_of Resource_List.select=2:ncpus=4:mem=1kb:ngpus=1+mem=2kb)" 9,,2,4096
}

@test "PBS and Torque: the ways to state memory and GPUs" {
	same "$(size_of exec_host=a/0-3 Resource_List.pmem=2kb)" 4,1,,8192
	same "$(size_of exec_host=a/0-3 Resource_List.pvmem=2kb)" 4,1,,8192
	same "$(size_of exec_host=a/0-3 Resource_List.vmem=2kb)" 4,1,,2048
	same "$(size_of exec_host=a/0-3 Resource_List.mem=1kb Resource_List.vmem=2kb)" 4,1,,1024
	same "$(size_of exec_host=a/0 Resource_List.mem=0kb Resource_List.pmem=2kb)" 1,1,,2048
	same "$(size_of exec_host=a/0 Resource_List.nodes=1 Resource_List.gres=gpu:2)" 1,1,,
	same "$(size_of exec_host=a/0-3 Resource_List.mem=2kw)" 4,1,,16384
	same "$(size_of exec_host=a/0 Resource_List.nodes=1 Resource_List.gpu=2)" 1,1,2,
	same "$(size_of exec_host=a/0+b/0 Resource_List.neednodes=2:ppn=1:gpus=3)" 2,2,6,
}

@test "LSF: memory and GPUs are those of the effective requirement" {
	same "$(csv report gpu_hours --file "$EXPORTS/lsf-rusage.lsb.acct")" 2
	same "$(csv jobs mem --file "$EXPORTS/lsf-rusage.lsb.acct")" $((64000 << 20))
	local hosts='2 "4*a" "4*b"'
	same "$(lsf_size "$hosts" 'rusage[mem=10.00:ngpus_physical=2.00]')" 4,$((20 << 20))
	same "$(lsf_size "$hosts" 'rusage[lic=1, mem=10/task] rusage[ngpus_physical=1.00/task]')" 8,$((80 << 20))
	same "$(lsf_size "$hosts" 'select[mem=9] rusage[mem=2GB/job,ngpus_excl_p=1]')" 2,$((2 << 30))
	same "$(lsf_size "$hosts" 'rusage[mem=(5 20 10):duration=(1 1 1)]')" 0,$((40 << 20))
	same "$(lsf_size "$hosts" 'span[hosts=2]')/$(grep -c warning messages)" 0,/0
	same "$(lsf_size "$hosts" '1*{rusage[mem=10]} + 7*{rusage[mem=20]}')" ,
	said "several terms"
}

@test "LSF: memory in another unit than megabytes is unknown until the site names it" {
	same "$(lsf_size '1 "a"' 'rusage[mem=6291456.00]')" 0,
	same "$(lsf_size '1 "a"' 'rusage[mem=8.00]' 6000000)" 0,
	said memory_unit
	printf '[lsf]\nmemory_unit = GB\nmemory_per = slot\n' >>corehour.conf
	same "$(lsf_size '1 "2*a"' 'rusage[mem=8.00]' 6000000)" 0,$((16 << 30))
}

@test "LSF: a resized job counts at each size, and its project pays for all of it" {
	local times start=1738003610
	lsf '1 "2*a"' 'rusage[ngpus_physical=1.00]' | sed 's/ 17980/ 17380/g; s/"vision"/"physics"/' >finish
	start=$((start - 3600))
	for times in "$start" "$start $start"; do
		echo "\"JOB_RESIZE\" \"10.1\" $((start + 900)) 1 0 $start 1001 \"ann\" 1 $times 2 \"2*a\" \"8*b\" 1 \"8*b\"" >resize
		same "$(after resize finish resize)" 1,4
		same "$(after finish resize finish)" 1,4
	done
	same "$(rows project,partition,ncpus,gpus,elapsed jobs)" "physics,gpu,10,2,900 physics,gpu,2,1,2700"
	use_new_store store
	physics
	quietly project add other --member ann --default-for ann
	quietly bank deposit physics 10 --since 2024
	quietly bank deposit other 10 --since 2024
	quietly import resize
	quietly import finish
	same "$(rows project,spent balance)" "other,0 physics,4"
	books_are_sound
}
