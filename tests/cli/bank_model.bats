#!/usr/bin/env bats
# Holds the bank to a simple model. BANK_SEEDS names other years to make up.
load history

@test "every order of import, with undo, refunds and moves, gives the model's balances and statements" {
	local seed order
	for seed in ${BANK_SEEDS:-1}; do
		for order in {0..23}; do
			use_new_store store
			python3 "$BATS_TEST_DIRNAME/bank_model.py" "$COREHOUR" "$seed" "$order" || same "seed $seed, order $order" sound
		done
	done
}
