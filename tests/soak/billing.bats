#!/usr/bin/env bats
# A year of billing on a false clock. BILLING_SEEDS names other years to make up.
load ../cli/history

@test "closed invoices and statements never change, add up, and together are the journal" {
	local seed
	for seed in ${BILLING_SEEDS:-1}; do
		use_new_store store
		python3 -B "$BATS_TEST_DIRNAME/billing_year.py" "$COREHOUR" "$seed" || same "seed $seed" sound
	done
}
