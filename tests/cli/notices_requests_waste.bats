#!/usr/bin/env bats
# The notices `request` and `waste`. Mail goes through a real Exim, as in notices.bats.
# This suite runs on both engines.
load bank

site() {
	post=$(mktemp -d)
	printf '%s\n' '[notify]' 'from = hpc@example.org' 'domain = example.org' 'administrators = boss' \
		"sendmail = '$ROOT/tests/helpers/local-mail' '$post'" "$@" >>corehour.conf
}

teardown() { [[ -z ${post:-} ]] || rm -r "$post"; }

notify() { rows "$1" notify "${@:2}"; }

# mail_to USER: prints the texts that the user has got.
mail_to() {
	[[ -z $(ls "$post/box/new") ]] || "$BATS_TEST_DIRNAME/read_mail.py" "$post/box" >>mails
	jq -r --arg to "$1@example.org" '.[] | select(.to == $to) | .text' mails
}

has() { for words in "${@:2}"; do [[ $1 == *"$words"* ]] || same "$1" "...$words..." || return; done; }

@test "administrators hear of a request, and its leads of the outcome, once" {
	site
	quietly project add lab --manager mia
	quietly project add sub --parent lab
	quietly bank deposit lab 80 --until 2090
	quietly request add sub 500 --until 2091 --note $'für Ω\nBcc: eve@example.org'
	quietly request add lab --until 2092
	quietly request add lab 1
	quietly request withdraw 3
	quietly notify
	text=$(mail_to boss)
	has "$text" "asks for 500.00 credits until 2091-01-01" "für Ω" "> Bcc: eve" "no longer draw on those of lab" \
		"corehour request approve 1" "more time until 2092-01-01" "would extend 80.00 credits"
	[[ $text != *"approve 3"* ]]

	fails 2 "later --until" request approve 1 --until 2020
	same "$(notify user)" ""
	quietly request approve 1 300 --note "a start"
	quietly request approve 1 300
	quietly request decline 2 --note "use it first"
	same "$(notify kind,user,project) $(notify user)" 'request,mia,"sub,lab" '
	has "$(mail_to mia)" "has granted 300.00 credits until 2091-01-01" "The answer: a start" "The answer: use it first"
}

# ran ID USER NAME PARTITION TRES CPU_HOURS [STATE] [START]: prints a job of ten hours, whose step needed 1G. Its node is
# $node, or else one of its own.
ran() {
	local start=${8:-$T} node=${node:-n${1%[_+]*}}
	local times="$start|$((start + 36000))"
	echo "$1|$2|$3|$4|${7:-COMPLETED}|$start|$times|$node||12:00:00|node=1,$5|$6:00:00||"
	echo "$1.batch||batch||${7:-COMPLETED}|$start|$times|$node|1||node=1,$5|$6:00:00|1G|"
}

imported() {
	{ echo 'JobID|User|JobName|Partition|State|Submit|Start|End|NodeList|NTasks|Timelimit|AllocTRES|TotalCPU|MaxRSS|TRESUsageInMax' && cat; } >sacct
	quietly import sacct
}

last_week() {
	local today
	today=$(date -d '6 hours ago' +%F)
	T=$(date -d "$today - $(($(date -d "$today" +%u) + 5)) days" +%s)
}

@test "the week's waste names the lines, and saves what the same jobs cost less with them" {
	site '[notify waste]' 'min_credits = 50'
	last_week
	quietly cluster set default --partition gpu --cores 64 --gpus h100=8,a100=4
	quietly rate set --since 2020 --per-core-hour 1.5 --per-gib-hour 0.25 --per-hour gres/gpu:h100=20 --per-hour gres/gpu:a100=8
	quietly rate set --since 2020 --partition max --combine largest
	quietly rate set --since 2020 --partition slurm --per-core-hour 0 --per-gib-hour 0 --per-hour billing=1
	quietly project add lab --member bob --default-for bob
	quietly bank deposit lab 1 --since 2020
	{
		ran 1_1 alice align_1 cpu cpu=16,mem=64G 10
		ran 1_2 alice align_1 cpu cpu=16,mem=64G 10 REQUEUED $((T - 40000))
		ran 1_2 alice align_1 cpu cpu=16,mem=64G 10
		ran 2 alice $'plot\e' max cpu=16,mem=3G 20
		ran 3 alice old cpu cpu=64,mem=64G 10 COMPLETED $((T - 9 * 86400))
		ran 4 alice small cpu cpu=3,mem=2G 10
		ran 5 bob busy cpu cpu=8,mem=2G 78
		ran 9 bob refunded cpu cpu=16,mem=2G 10
		ran 6 carol train gpu cpu=4,mem=2G,gres/gpu=1,gres/gpu:h100=1 39
		ran 7 dan billed slurm cpu=16,mem=2G,billing=20 10
		ran 8 erin unused gpu cpu=4,mem=2G,gres/gpu=2,gres/gpu:a100=2 39
		# These show that the nodes above are shared, and that `pairs` gives out hyperthreads.
		node=n2 ran 22 bob busy max cpu=1,mem=2G 10
		node=n6 ran 26 bob busy gpu cpu=1,mem=2G 10
		node=n8 ran 28 bob busy gpu cpu=5,mem=2G 50 COMPLETED $((T + 40000))
		ran 30 fay serial pairs cpu=16,mem=2G 10
		node=n30 ran 31 bob busy pairs cpu=2,mem=2G 20
		# Nodes of two sizes are given out whole, one job straight after the other.
		ran 32 gus serial whole cpu=16,mem=2G 10
		node=n32 ran 33 bob busy whole cpu=16,mem=2G 160 COMPLETED $((T + 36000))
		ran 34 bob busy whole cpu=64,mem=2G 640
		# Where others share nodes, a job may still have asked for a whole one.
		ran 35 hal serial cpu cpu=32,mem=2G 10
		# Of these, only the one with a single size counts.
		ran 40 ivy resized cpu cpu=64,mem=64G 10 RESIZING
		ran 40 ivy resized cpu cpu=32,mem=64G 20 COMPLETED $((T + 36000))
		ran 41 ivy single cpu cpu=32,mem=2G 10
		ran 50+0 ivy mixed cpu cpu=64,mem=2G 10
		ran 50+1 ivy mixed cpu cpu=32,mem=2G 10
	} | imported
	quietly bank refund --job 9
	sampled() { "$ROOT/tests/helpers/make-samples" "$1" "$T" $((T + 36000)) "$2" | "$HELPERS/take-samples" "$COREHOUR_DB"; }
	sampled n6 'id=6,user=carol,gpus=8,gpu_mib=5000,model=NVIDIA H100 80GB HBM3,gpu_gib=80'
	sampled n8 'id=8,user=erin,gpus=0+0'
	same "$(notify kind,user | tr ' ' '\n' | sort | paste -sd ' ') $(notify user)" "$(echo waste,{alice,carol,dan,erin,fay,gus,hal,ivy}) "

	# The same jobs with the lines, as the bank itself prices them.
	{
		ran 11 zoe x cpu cpu=1,mem=1600M 10
		ran 12 zoe x max cpu=7,mem=3G 20
		ran 13 zoe x gpu cpu=4,mem=2G,gres/gpu=1,gres/gpu:a100=1 39
		ran 14 zoe x gpu cpu=4,mem=2G 39
	} | imported
	same "$(rows cost jobs -X -j 1_1,2,6,8,11,12,13,14)" "400 240 265 225 18.90625 105 145 65"
	text=$(mail_to alice)
	has "$text" "--cpus-per-task=1" "--mem=1600M" "2 jobs cost 800.00 credits" "saved 762.19." 'plot\x1b' \
		"1 job cost 240.00 credits" "--cpus-per-task=7" "saved 135.00." "would have saved 897.19 credits"
	[[ $text != *old* && $text != *small* && $text == *align*plot* ]]
	has "$(mail_to carol)" "gpu:a100:1" "cost 265.00 credits" "saved 120.00."
	has "$(mail_to erin)" "never used a GPU" "cost 225.00 credits" "saved 160.00."
	text=$(mail_to dan)
	has "$text" "--cpus-per-task=1" "cost 200.00 credits"
	[[ $text != *saved* ]]
	has "$(mail_to fay)" "--cpus-per-task=1" "cost 245.00 credits" "saved 210.00."
	text=$(mail_to ivy)
	has "$text" "1 job cost 485.00 credits"
	[[ $text != *mixed* && $text != *resized* ]]
	for user in gus hal; do
		text=$(mail_to $user)
		has "$text" "--cpus-per-task=1" "helps only if the partition shares its nodes"
		[[ $text != *saved* ]]
	done
}

@test "a week with no waste is judged once, but not before it has records" {
	site
	last_week
	quietly project add lab
	same "$(notify user) $(sql 'SELECT count(*) FROM notices')" " 0"
	ran 1 bob busy cpu cpu=16,mem=2G 158 | imported
	same "$(notify user --dry-run) $(sql 'SELECT count(*) FROM notices')" " 0"
	same "$(notify user) $(rows kind notice list)" " "
	ran 2 alice late cpu cpu=16,mem=2G 10 | imported
	same "$(notify user) $(sql 'SELECT count(*) FROM notices')" " 1"
}
