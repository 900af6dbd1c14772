#!/usr/bin/env bats
# The outbox and `notify`. Mail goes through a real Exim that can only deliver to a folder, and Python reads it back.
# This suite runs on both engines.
# shellcheck disable=SC2016,SC2154 # messages quote commands, and bank.bash sets socket
load pbs

# site LINE...: turns notices on, with more lines for the config. If there is a file `fault`, sendmail runs it first.
site() {
	post=$(mktemp -d)
	log sendmail '#!/usr/bin/env bash' "deliver() { '$ROOT/tests/helpers/local-mail' '$post' \"\$@\"; }" \
		"cd '$PWD'" '[[ ! -e fault ]] || source ./fault' 'deliver "$@"'
	chmod +x sendmail
	printf '%s\n' '[notify]' 'from = Rechenzentrum Köln <hpc@example.org>' 'domain = example.org' \
		"sendmail = '$PWD/sendmail'" "$@" >>corehour.conf
}

teardown() {
	[[ -z ${others:-} ]] || kill "${others[@]}" 2>/dev/null || true
	[[ -z ${server:-} ]] || { kill "$server" && wait "$server" && rmdir "${socket%/*}"; }
	[[ -z ${post:-} ]] || rm -r "$post"
}

fetch() { "$BATS_TEST_DIRNAME/read_mail.py" "$post/box" >mails; }
mailed() { jq -r "$1" mails | paste -sd '|'; }
has() { [[ $1 == *"$2"* ]] || same "$1" "...$2..."; }
notify() { rows "${1:-kind,user,project,status}" notify "${@:2}"; }
day() { date -d "$1" +%F; }
a_day_passes() { sql 'UPDATE notices SET sent = sent - 86400, tried = tried - 86400'; }

# spent NAME CREDITS MANAGER: a project that was given 100 credits a month ago, and has spent so many since.
spent() {
	quietly project add "$1" --member alice --manager "$3"
	quietly bank deposit "$1" 100 --since 40d
	record "$((++jobs))" "$1" '2 days ago' 1 "$2"
}

@test "leads hear once of each step down in their balance, and nobody of old history" {
	spent fine 20 mia
	spent quick 75 mia
	spent low 95 li
	quietly project add old --manager otto
	quietly bank deposit old 100 --since 2020
	record 9 old 2021-01-01 1 99
	quietly user set li --full-name '李雷' --email 'li@bücher.example'
	fails 2 'has `from`' notify
	same "$(notify '' --dry-run)" "low_balance,li,low,would be sent low_balance,mia,quick,waits"
	site '[server]' 'url = https://hpc.example.org'
	same "$(notify user,to --dry-run) $(rows state notice list)" "li,li@bücher.example mia,mia@example.org "
	same "$(notify)" "low_balance,li,low,sent low_balance,mia,quick,sent"
	fetch
	same "$(mailed '.[0] | .to, .name, .from')" "li@xn--bcher-kva.example|李雷|Rechenzentrum Köln <hpc@example.org>"
	same "$(mailed '.[].subject')" \
		"Project low is low on credits|Project quick will run out of credits on $(rows runs_out balance quick | cut -c-10)"
	has "$(mailed '.[0].text')" "Hello 李雷,||On $(day now), project low had 5.00 credits available, of 100.00.|At the pace"
	has "$(mailed '.[0].text')" "|    https://hpc.example.org/#/project?name=low|"
	same "$(notify)" ""

	record 10 low yesterday 1 6
	same "$(notify subject)" "Project low has no credits left"
	quietly bank refund --job 10
	same "$(notify)" ""
	quietly bank deposit low 1
	same "$(notify status,detail)" "waits,the daily limit is reached"
	quietly bank deposit low 1000
	a_day_passes
	same "$(notify) $(rows state notice list --user li)" " sent sent outdated"
}

@test "credits that will lapse are told at 30 and at 7 days, and a closed month's invoice once" {
	site '[bank]' 'currency = EUR' 'credit_value = 0.5'
	quietly project add lab --manager mia
	quietly project add sub --parent lab --member alice
	quietly bank deposit lab 1000 --since 2020 --until "$(day '20 days')"
	quietly bank deposit lab 500 --since 2020 --until "$(day '20 days')"
	quietly bank deposit lab 7 --since 2020 --until "$(day '40 days')"
	record 1 sub 2021-01-01 1 10
	record 2 sub "$(day "$(date +%Y-%m-01) 20 days ago")" 1 30
	quietly project set lab --manager leaver
	quietly bank close last
	quietly project set lab --remove-member leaver
	month=$(date -d "$(date +%Y-%m-01) yesterday" +%Y-%m)
	notify
	fetch
	same "$(mailed '.[].subject')" \
		"1,460.00 credits of project lab will lapse on $(day '20 days')|Invoice $month-0001 for project sub: 15.00 EUR"
	has "$(mailed '.[0].text')" 'corehour request add lab --until DATE'
	quietly bank close last
	same "$(notify)" ""

	quietly project add brief --manager bob
	quietly bank deposit brief 5 --until "$(day '5 days')"
	same "$(notify kind,user) $(notify)" "expiring,bob "
	printf '[notify expiring]\nbefore = 30d, 21d, 7d\n' >>corehour.conf
	same "$(notify kind,user) $(notify)" "expiring,mia "
}

@test "a user's held jobs come as one mail, but not those that only wait their turn" {
	cluster openpbs
	site '[bank]' 'hold_waiting = true'
	quietly project add physics --member alice
	quietly bank deposit physics 0.1
	quietly project add busy --member bob
	quietly limit set --project busy --max-running-cores 1
	for job in 1 2 3 4 5 6 7; do
		pbs-job "$job" Job_Owner=alice@head Account_Name=physics project=physics Resource_List.walltime=01:00:00
	done
	for job in 8 9; do pbs-job "$job" Job_Owner=bob@head Account_Name=busy project=busy Resource_List.walltime=01:00:00; done
	same "$(pass)" 0,9,0,8,0
	# A task that waits its turn does not hide one of its array that lacks funds.
	sql "INSERT INTO hold_reasons SELECT cluster, 1, 2, '1[2]', submit, 'alice', is_held, reason, waits_its_turn FROM hold_reasons WHERE job = 9"
	same "$(notify)" held,alice,,sent
	fetch
	same "$(mailed '.[].subject')" "Job 1 on c is held (and 6 more)"
	has "$(mailed '.[].text')" "This job may cost 1.00 credits, but project physics has only 0.10 available."
	has "$(mailed '.[].text')" "The rest, in short:|    Job 6 on c is held|    Job 7 on c is held|"
	pass
	quietly user rename alice ann
	quietly cluster rename c d
	same "$(notify)" ""
	quietly user erase ann --yes
	same "$(sql "SELECT count(*) FROM notices WHERE \"user\" LIKE 'erased-%'") $(sql 'SELECT count(*) FROM notice_facts')" "7 0"
}

@test "a sendmail that fails, or a kill, loses nothing, and a mail that is repeated keeps its Message-ID" {
	site
	spent one 95 mia
	spent two 95 otto
	log fault '[[ $* != *mia@* ]] || { grep -i ^Message-ID >first; echo "the spool is full" >&2; exit 75; }'
	fails 1 "failed: the spool is full" notify
	has "$(corehour doctor)" "mail is not getting out"
	spent three 95 mia
	same "$(notify user,project,status)" "mia,one,failed mia,three,waits"
	fetch
	same "$(mailed '.[].to')" otto@example.org

	log fault 'kill -KILL $PPID; exit 1'
	run -137 corehour notify
	same "$(notify status)" "waits waits"
	a_day_passes
	log fault 'deliver "$@"; kill -KILL $PPID; exit'
	run -137 corehour notify
	a_day_passes
	# A stop in good order waits until the mail is marked.
	log fault 'kill -TERM $PPID $$'
	run -143 corehour notify
	rm fault
	same "$(notify project,status) $(notify)" "three,sent "
	fetch
	same "$(mailed '.[] | select(.subject | test("one")) | "Message-ID: " + .id')" "$(cat first)|$(cat first)"
	same "$(mailed 'length, ([.[].id] | unique | length)')" "3|2"

	# One that hangs may have taken the mail, so the tries grow rare. Only the clock of notify runs fast.
	spent four 95 uma
	log fault 'LD_PRELOAD= exec sleep 600'
	times_out() { LD_PRELOAD=$(clock_library) FAKETIME='+0 x600' fails 1 "did not answer in time" notify; }
	export ASAN_OPTIONS=${ASAN_OPTIONS:-}:verify_asan_link_order=0 FAKETIME_DISABLE_SHM=1
	times_out
	same "$(notify status)" waits
	sql 'UPDATE notices SET tried = tried - 43200'
	times_out
	sql "UPDATE notices SET tried = $(date -d '20 minutes ago' +%s)"
	same "$(notify status)" waits
	a_day_passes
	# One that has ended is believed, and what it has left to deliver the mail lives on.
	mkfifo go gone
	log fault '{ read -r <go; echo delivering; deliver "$@"; echo >gone; } <&0 3>&- & exit 0'
	same "$(notify user,status)" uma,sent
	echo >go && read -r <gone
	fetch
	same "$(mailed '.[].to')" uma@example.org
}

@test "the server and several passes at once send each mail once, and users choose only for themselves" {
	site
	for name in a b c d; do spent "$name" 95 "lead-$name"; done
	quietly notice set --user lead-d --off Low-Balance
	for _ in 1 2 3; do
		corehour notify >/dev/null 3>&- &
		others+=($!)
	done
	wait "${others[@]}"
	spent e 95 lead-e
	corehour token create --user lead-a >secret 2>>messages
	start_server --listen 127.0.0.1:0 --notify-every 1s
	for _ in {1..600}; do ! grep -q 'low_balance to lead-e: sent' server.log || break; sleep 0.05; done
	same "$(notify)" ""
	fetch
	same "$(mailed '.[].to | .[:6]')" "lead-a|lead-b|lead-c|lead-e"

	printf '[corehour]\ntoken_file = %s\n' "$PWD/secret" >>corehour.conf
	chmod 600 secret
	export COREHOUR_SERVER=$url
	same "$(rows user,state notice list)" lead-a,sent
	same "$(rows state notice set --off all --on held)" "off off on always always off always"
	fails 4 "invoice cannot be turned off" notice set --off invoice
	fails 2 "give low_balance, expiring" notice set --off everything
	fails 4 "only your own" notice set --user lead-b --off held
	fails 4 "only your own" notice list --user lead-b
}

@test "the site's texts replace ours, and nothing that a user types adds a header or a recipient" {
	site "texts = $PWD/texts"
	mkdir texts
	printf '\xef\xbb\xbfSubject: Мало кредитов: {project}, осталось {available} из {granted}\r\n\r\n{user}: {available}\r\n.\r\n{held}\r\nend\r\n' >texts/low_balance.txt
	corehour notice text held | sed 's/{job}/{jbo}/' >texts/held.txt
	spent lab 95 mia
	quietly project set lab --manager omar
	quietly user set omar --full-name 'عمر "الخيام"'
	quietly user set mia --full-name Mia
	sql "UPDATE people SET full_name = 'Mia\" <x@example.net>, {link}
Bcc: eve@example.net

=?UTF-8?Q?=0A?=' WHERE \"user\" = 'mia'"
	notify
	said "held.txt is not used: there is no {jbo}"
	fetch
	same "$(mailed '.[] | .to, .name')" 'mia@example.org||omar@example.org|عمر "الخيام"'
	same "$(mailed '.[0].subject')" "Мало кредитов: lab, осталось 5.00 из 100.00"
	has "$(mailed '.[0].text')" '{link}|Bcc: eve@example.net||=?UTF-8?Q?=0A?=,||mia: 5.00|.|end|'

	spent other 95 'a|b'
	same "$(notify user,to,status)" "a|b,,waits"
	quietly user set 'a|b' --email ab@example.org
	same "$(notify user,to,status)" "a|b,ab@example.org,sent"
	printf '[notify]\nfrom = a@example.org, b@example.org\n' >corehour.conf
	fails 1 "it must be one address" notify
}
