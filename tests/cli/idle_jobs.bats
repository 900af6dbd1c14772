#!/usr/bin/env bats
# Idle jobs from the warning to the cancellation, on a false clock and a stand-in for Slurm.
# This suite runs on both engines.
# shellcheck disable=SC2016 # the stand-ins expand their own variables

load share

START=1740823200
# Until site() has found the library, the clock is the real one.
faked() { FAKETIME_FMT=%s FAKETIME_DONT_FAKE_MONOTONIC=1 FAKETIME=$((START + ${minute:-0} * 60)) LD_PRELOAD=${CLOCK:-} "$@"; }
corehour() { faked "$COREHOUR" --config corehour.conf "$@"; }

# site SETTING...: with these in [notify idle_job]. Each line of `jobs` is ID|RAW ID|USER|ACCOUNT|QOS|PARTITION|NODES|GPUS,
# and may go on with |STATE|BATCH FLAG|MINUTE OF START|MINUTES SUSPENDED. scancel takes a job's line away,
# and gives sacct its record.
site() {
	CLOCK=$(clock_library)
	export ASAN_OPTIONS=${ASAN_OPTIONS:-}:verify_asan_link_order=0 FAKETIME_DISABLE_SHM=1
	log corehour.conf '[corehour]' 'scheduler = slurm' '[notify]' 'from = corehour@example.org' 'domain = example.org' \
		"sendmail = $PWD/bin/sendmail" '[notify idle_job]' "$@"
	mkdir -p bin
	touch ended cancelled
	stand_in sacctmgr "echo '1500000000|cpu=4096,node=64'"
	stand_in sacct 'for word; do case $word in --help) exit ;; --delimiter=*) mark=${word#*=} ;; esac; done
		test ! -s ended || awk -F "|" -v OFS="$mark" "{ \$1 = \$1; print }" header ended'
	log header 'JobID|JobIDRaw|User|Submit|Start|End|State'
	stand_in end-job 'sed -n "s/^\($1|[^|]*|[^|]*\).*/\1|'$START'|'$START'|$FAKETIME|$2/p" jobs >>ended; sed -i "/^$1|/d" jobs'
	stand_in scontrol 'printf "Configuration data\nClusterName = live\nPrivateData = none\nAccountingStorageTRES = cpu,gres/gpu\n"'
	stand_in sendmail 'test ! -e no-mail && cat >>mailbox'
	stand_in scancel 'test ! -e denied || { echo "scancel: error: Kill job error on job id $3: Access/permission denied" >&2; exit; }
		test ! -e fatal || exec kill -KILL $PPID
		echo "$3" >>cancelled; end-job "$3" CANCELLED'
	stand_in squeue 'exec awk -F "|" -v words="$*" -v start='$START' -v now="$FAKETIME" -f squeue.awk jobs'
	cat >squeue.awk <<-'END'
		BEGIN { sub(/.*--Format=/, "", words); sub(/ .*/, "", words); count = split(words, fields, ",") }
		{
			began = start + 60 * $11; ran = now - began - 60 * $12; nodes = split($7, hosts, ",")
			cell["JobArrayID"] = $1; cell["JobID"] = $2; cell["UserName"] = $3; cell["UserID"] = 1001; cell["Account"] = $4
			cell["QOS"] = $5; cell["Partition"] = $6; cell["NodeList"] = $7; cell["Name"] = "train"; cell["PriorityLong"] = 1
			cell["tres-alloc"] = "cpu=2,node=" nodes ($8 ? ",gres/gpu=" $8 : ""); cell["State"] = $9 ? $9 : "RUNNING"
			cell["BatchFlag"] = $10 == "" ? 1 : $10; cell["SubmitTime"] = cell["StartTime"] = sprintf("%d", began)
			cell["TimeUsed"] = sprintf("%d:%02d:00", ran / 3600, ran % 3600 / 60)
			for (i = 1; i <= count; i++) { split(fields[i], parts, ":"); printf "%s%s", cell[parts[1]], parts[2] }
			print ""
		}
	END
	export PATH=$PWD/bin:$PATH
	minute=0
}

stand_in() { printf '#!/bin/sh\n%s\n' "$2" | install /dev/stdin "bin/$1"; }

# sample HOST FROM UNTIL JOB...: an agent's samples between those minutes, of jobs as make-samples takes them.
sample() {
	local jobs=("${@:4}")
	CLUSTER=live "$ROOT/tests/helpers/make-samples" "$1" $((START + $2 * 60)) $((START + $3 * 60)) "${jobs[@]/#/from=$START,was_seen=1,}" |
		sed "s/^{/{\"heard\": $((START + $3 * 60)), /" | "$HELPERS/take-samples" "$COREHOUR_DB"
}

# at MINUTE: a pass of sync, and then one of notify.
at() {
	minute=$1
	quietly sync
	quietly notify || [[ -e no-mail ]]
}

cancelled() { paste -sd ' ' cancelled; }

@test "only a job that stays idle after its warning is cancelled, and each step is logged" {
	site 'gpus_after = 10m' 'cores_after = 15m' 'grace = 10m' 'cancel_partitions = gpu, other@elsewhere' \
		'exempt_users = Bob zed' 'exempt_projects = dept' 'exempt_qos = long'
	quietly project add dept
	quietly project add lab --parent dept
	log jobs '1|1|alice|a|normal|gpu|n1|1' '2_5|20|alice|a|normal|gpu|n1,n2|0' '2_6|2|alice|a|normal|gpu|n1,n2|0' \
		'3|3|alice|a|normal|gpu|n1,n3|0' '4|4|alice|a|normal|gpu|n1|1' '5|5|alice|a|normal|other|n1|0' \
		'6|6|bob|a|normal|gpu|n1|0' '7|7|alice|lab|normal|gpu|n1|0' '8|8|alice|a|long|gpu|n1|0' \
		'9|9|alice|a|normal|gpu|n1|0||0' '10|10|alice|a|normal|gpu|n1|0' '11|11|alice|a|normal|gpu|n1|0' \
		'12|12|alice|a|normal|gpu|n1|1' '13|13|alice|a|normal|gpu|n1|0'
	on_n1=("id=1,gpus=0" id={20,2,3,5,6,7,8,9,10,11,13}",cores=0" "id=12,cores=0,gpus=50")
	on_n2=("id=20,cores=0" "id=2,cores=1")
	sample n1 0 20 "${on_n1[@]}" id=4,gpus=0
	sample n2 0 20 "${on_n2[@]}"
	sample n3 0 20 id=3,cores=0
	at 20
	same "$(rows job,action idle log)" "1,warned 2_5,warned 3,warned 4,warned 5,warned 10,warned 11,warned 13,warned"
	grep -q 'job 1 on live has not used its GPUs for 19 minutes' mailbox
	grep -q "are still idle 10 minutes after" mailbox
	grep -q "Your job 13 is idle, and will be cancelled in 10 minutes" mailbox
	same "$(rows job,gpus_idle,cores_idle,note idle list --user bob)" "6,,1170,its user is exempt"

	# The agent of n3 is down, job 4 works for one sample, 10 is suspended for a while, and 11 is requeued.
	sample n1 20 22 "${on_n1[@]}" id=4,gpus=0
	sample n1 22 23 "${on_n1[@]}" id=4,gpus=1,gpu_mib=0
	sample n1 23 29 "${on_n1[@]}" id=4,gpus=0
	sample n2 20 29 "${on_n2[@]}"
	sed -i 's/^10|.*/&||||1/; s/^11|.*/&|||25/; /^13|/d' jobs
	at 29
	same "$(cancelled)" ""
	sample n1 29 32 "${on_n1[@]}" id=4,gpus=0
	sample n2 29 32 "${on_n2[@]}"
	at 32
	same "$(cancelled)" "1 2_5"
	at 32
	same "$(rows job,action,note idle log --since $((START + 21 * 60)))" '4,cleared,"it has been busy, or samples are missing"'\
' 10,cleared,it was suspended 10,warned, 11,cleared,it has ended 13,cleared,it has ended'\
' 1,cancelling, 2_5,cancelling, 1,cancelled, 2_5,cancelled,'
	grep -q 'job 2_5 on live was cancelled' mailbox
	[[ $(rows job,note idle list --all) == *'3,"a node'"'s agent is down"* ]]

	# Samples that come late make up for the wait, but only fresh ones let a job be cancelled.
	sample n3 20 30 id=3,cores=0
	at 32
	same "$(cancelled)" "1 2_5"
	sample n3 30 32 id=3,cores=0
	for _ in 1 2 3; do
		quietly sync 3>&- &
		others+=($!)
	done
	wait "${others[@]}"
	others=()
	same "$(cancelled)" "1 2_5 3"

	same "$(rows action idle log --job 3 | cut -d ' ' -f 1-2)" "warned cancelling"
	quietly user rename alice alicia
	quietly cluster rename live main
	same "$(rows cluster,user,action,what,idle idle log --job 1)" \
		"main,alicia,warned,gpus,1170 main,alicia,cancelling,gpus,1890 main,alicia,cancelled,gpus,1890"
}

@test "a warning must have been sent and have spoken of cancelling, and cancellations are few and may fail" {
	site 'cores_after = 5m' 'grace = 5m' 'cancel_limit = 1'
	log jobs '1|1|alice|a|normal|gpu|n1|0' '2|2|alice|a|normal|gpu|n1|0'
	until_minute() { sample n1 "$minute" "$1" id={1,2}",cores=0" && at "$1"; }
	until_minute 6
	run ! grep 'cancelled' mailbox
	echo 'cancel_partitions = gpu' >>corehour.conf
	touch no-mail
	until_minute 20
	until_minute 40
	same "$(rows action,note idle log --job 1)" "warned, cleared,the site's settings have changed warned,the mail has not been sent yet"
	rm no-mail
	until_minute 120
	until_minute 124
	same "$(cancelled)" ""

	touch denied
	sample n1 124 126 id={1,2}",cores=0"
	minute=126
	fails 3 "job 1 could not be cancelled" sync
	[[ $(rows action,note idle log --job 1) == *"cancelling, failed,"*"permission denied"* ]]
	rm denied
	until_minute 127
	until_minute 145
	same "$(cancelled)" 2
	said "cancel_limit allows 1 in an hour"
	until_minute 188
	same "$(cancelled)" "2 1"

	# sync is killed before it can cancel job 3, which then ends by itself.
	log jobs '3|3|alice|a|normal|gpu|n1|0'
	sample n1 245 252 id=3,cores=0
	at 252
	sample n1 252 259 id=3,cores=0
	touch fatal
	minute=259
	run -137 corehour sync
	faked end-job 3 COMPLETED
	at 260
	same "$(rows action,note idle log --job 3)" "warned, cancelling, cleared,it has ended without being cancelled"
	same "$(grep -o 'job . on live was cancelled' mailbox | cut -c5 | paste -sd ' ')" "2 1"

	echo 'grace = 0' >>corehour.conf
	fails 1 "above 0" idle log
}

@test "another scheduler's idle jobs are only warned, and through a server each sees only what is theirs" {
	START=$(($(date +%s) - 1800))
	log corehour.conf '[corehour]' 'cluster = live' 'scheduler = lsf' '[sync]' "log = $PWD/lsb.acct" '[notify]' \
		'from = corehour@example.org' 'sendmail = /bin/false' '[notify idle_job]' 'cores_after = 5m' 'cancel_partitions = normal'
	touch lsb.acct
	stand_ins
	lsf_queue '1 1 alice physics RUN' '2 2 bob chem RUN'
	sed -i 's/"STAT"/"EXEC_HOST": "n1", &/' answers/bjobs
	quietly project add chem --manager mia
	for name in alice mia zed; do corehour token create --user "$name" 2>>messages | install -m 600 /dev/stdin "$name"; done
	start_server --listen 127.0.0.1:0
	# A node's samples stay fresh for over a minute, and the loop makes up for a machine that is slower still.
	until [[ $(rows job idle log) == "1 2" ]]; do
		((++tries < 4))
		sample n1 0 $((($(date +%s) - START) / 60)) scheduler=lsf,cores=0,id={1,2",user=bob"}
		quietly sync || true
	done
	[[ $(corehour notify --dry-run --json --fields text) == *"has not used its cores"* ]]
	run ! grep cancelled <(corehour notify --dry-run --json --fields text)
	seen_by() {
		log "$1.conf" '[corehour]' "token_file = $PWD/$1"
		COREHOUR_SERVER=${url:?} "$COREHOUR" --config "$1.conf" idle "$2" --csv --noheader --fields job | paste -sd ' '
	}
	same "$(seen_by alice log)|$(seen_by mia log)|$(seen_by zed log)" "1|2|"
}
