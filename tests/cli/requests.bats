#!/usr/bin/env bats
# Requests for credits and time, and recurring deposits. server_access.py has who may do what.
# This suite runs on both engines.
load bank

entries() { rows "$1" bank statement lab --since "$2" --until "$3"; }
all_is_sound() { books_are_sound && quietly db check; }

@test "of approvals that race or are repeated, one makes the deposit" {
	quietly project add lab --manager mia
	quietly request add lab 500 --until 2100 --note "new students"
	quietly request add lab 500 --until 2100 --note "new students"
	said "pending already"
	for amount in 300 300 300 400 400 400; do
		corehour request approve 1 "$amount" >/dev/null 2>&1 3>&- && echo "$amount" >>granted &
	done
	wait
	granted=$(sort -u granted)
	same "$(wc -l <granted) $(rows amount,until bank deposits lab)" "3 $granted,2100-01-01T00:00:00+00:00"
	same "$(rows id,state,amount,asked_amount,deposit request list)" "1,approved,$granted,500,1"
	fails 1 "who granted $granted.00 credits until 2100-01-01; nothing has changed" request approve 1
	fails 1 "has been approved" request decline 1
	quietly bank void 1
	quietly request approve 1 "$granted"
	same "$(rows state request list) $(rows deposited balance lab)" "voided 0"

	quietly request add lab 9 --since 2025
	record 1 lab 2025-03-01 1 2
	fails 4 "give --recharge" request approve 2
	same "$(rows id request list --state pending)" 2
	quietly request decline 2 --note "no"
	fails 1 "has been declined" request approve 2 --recharge
	quietly project rename lab group
	same "$(rows project,state,answer request list group)" "group,voided, group,declined,no"
	all_is_sound
}

@test "requests that make no sense are refused" {
	quietly project add lab
	fails 2 "needs an amount" request add lab
	fails 2 "more than 0" request add lab 0
	fails 2 "end in the past" request add lab 5 --until 2020
	fails 2 "longer than 2000" request add lab 5 --note "$(printf %2001s x)"
	fails 4 "no present deposit" request add lab --until 2100
	fails 1 "no request 7" request approve 7
	same "$(rows id request list --all)" ""
}

@test "more time brings back what lapsed, also below, and leaves a closed month as it was" {
	quietly project add lab
	quietly project add sub --parent lab
	quietly bank deposit lab 7 --since 2024 --until 2025
	quietly bank deposit lab 100 --since 2025 --until 2025-06
	record 1 lab 2025-03-01 10 3
	record 2 lab 2025-08-01 10 2
	quietly bank close 2025-06
	corehour bank statement lab --until 2025-07 >before
	same "$(rows kind,extends request add lab --until 2090) $(standing lab)" "time,70 50,0,-20"
	fails 2 "takes no amount" request approve 1 5
	fails 4 "give --recharge" request approve 1
	quietly request approve 1 --recharge
	same "$(rows amount,remaining,lapsed bank deposits lab)" "7,0,7 100,50,0"
	corehour bank statement lab --until 2025-07 | diff before -
	same "$(entries kind,balance 2025-07 2026)" "opening,0 lapse,70 charge,50 closing,50"
	record 3 lab 2025-09-01 1 5

	quietly bank transfer lab sub 15
	same "$(rows extends request add lab --until 2095)" 45
	quietly request approve 2 --until 2093
	same "$(rows project,until,remaining bank deposits | sed 's/-01-01T[^,]*//g')" "lab,2025,0 lab,2093,30 sub,2093,15"
	all_is_sound
}

@test "more time for a spent deposit counts what it spares another" {
	quietly project add lab
	quietly bank deposit lab 100 --since 2025 --until 2025-06
	quietly bank deposit lab 80 --since 2025 --until 2025-09
	record 1 lab 2025-03-01 10 10
	same "$(rows extends request add lab --until 2090 --deposit 1) $(standing lab)" "80 100,0,0"
	same "$(rows extends request approve 1) $(standing lab)" "80 100,0,80"
	all_is_sound
}

@test "a recurring deposit equals its deposits made one by one" {
	for way in series singly; do
		use_new_store "$way"
		quietly project add lab
		record 1 lab 2025-02-01 10 3
		record 2 lab 2025-05-01 10 13
		if [[ $way == series ]]; then
			fails 4 "give --recharge" bank deposit lab 100 --every quarter --since 2025 --until 2025-10
			quietly bank deposit lab 100 --every quarter --since 2025 --until 2025-10 --recharge
		else
			for month in 1 4 7; do
				quietly bank deposit lab 100 --since "2025-0$month" --until "$(printf 2025-%02d $((month + 3)))" --recharge
			done
		fi
		quietly bank close 2025-06
		{ entries time,kind,amount,balance 2024 2026 && csv invoice amount,due 2025-05 && standing lab; } >"$way"
	done
	diff series singly
	use_new_store carried
	quietly project add lab
	quietly bank deposit lab 100 --every month --since 2025-01-15 --until 2025-04-15 --carry-over --credit-limit 5
	same "$(rows since,until,credit_limit bank deposits | sed 's/2025-//g; s/T[^,]*//g')" "01-15,04-15,5 02-15,04-15,0 03-15,04-15,0"
}

@test "a recurring deposit is listed, stopped and voided, and counts only as it begins" {
	year=$(date +%Y)
	quietly project add lab
	fails 2 "needs --until" bank deposit lab 10 --every year
	fails 2 "more than 260" bank deposit lab 10 --every week --until $((year + 7))
	fails 2 "needs --every" bank deposit lab 10 --carry-over
	for _ in 1 2; do
		quietly bank deposit lab 10 --every year --since $((year - 1)) --until $((year + 4)) --id grant
	done
	fails 1 "used before" bank deposit lab 10 --every month --since $((year - 1)) --until $((year + 4)) --id grant
	same "$(rows id,series bank deposits)" "2,1 3,1 4,1 5,1 6,1"
	same "$(rows deposited,balance balance lab)" 20,10

	# Entries that are dated ahead are found, though they hold back no day of the journal.
	same "$(entries kind,amount $((year + 3)) $((year + 4)))" "opening, deposit,10 lapse,-10 closing,"
	same "$(sql "SELECT count(*) FROM first_entries WHERE day > $(($(date +%s) / 86400 + 1))")" 0
	quietly bank fee lab 1
	same "$(entries kind,balance "$year-12-31T23:59:59" "$((year + 1))-02")" "opening,9 deposit,19 lapse,10 closing,10"
	same "$(entries kind,balance $((year + 3))-06 $((year + 5)))" "opening,10 lapse,0 closing,0"

	quietly bank close $((year - 1))-02
	corehour bank statement lab --until $((year - 1))-03 >before
	fails 2 "no recurring deposit" bank stop 2
	same "$(rows taken_back bank stop grant --since $((year + 3))) $(rows taken_back bank void 4)" "10 10"
	same "$(rows taken_back bank stop 1) $(rows taken_back bank stop 1) $(rows id bank deposits)" "10 0 2 3"
	fails 4 "void that fee first" bank void grant
	quietly bank void 7
	same "$(rows taken_back bank void grant) $(rows id bank deposits)" "20 "
	corehour bank statement lab --until $((year - 1))-03 | diff before -
	all_is_sound
}

@test "instalments to come pay a debt before the rest of them lapses" {
	year=$(date +%Y)
	quietly project add lab
	quietly bank deposit lab 10 --every year --since "$year" --until $((year + 4))
	quietly bank fee lab 23
	same "$(entries kind,balance $((year + 1))-06 $((year + 5)))" "opening,-3 deposit,7 deposit,17 lapse,10 lapse,0 closing,0"
}

@test "an instalment with more time does not double the credit limit" {
	year=$(date +%Y)
	quietly project add lab
	quietly bank deposit lab 10 --every year --since $((year - 1)) --until $((year + 2)) --credit-limit 5
	quietly request add lab --until $((year + 3)) --deposit 2
	quietly request approve 1
	same "$(rows balance,available balance lab)" 20,25
}

@test "with no start, a recurring deposit follows the calendar" {
	quietly project add lab
	quietly bank deposit lab 10 --every quarter --until $(($(date +%Y) + 2))
	year=$(($(date +%Y) + 1))
	same "$(rows since bank deposits | grep -o "$year-..-..T.." | paste -sd ' ')" "$(echo "$year"-{01,04,07,10}-01T00)"
}
