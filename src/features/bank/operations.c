#include "features/bank/operations.h"

#include "features/bank/bank.h"

const struct operation *const bank_operations[] = {
    &(const struct operation){ "rate-set", FOR_ADMINISTRATORS, WRITES, rate_set },
    &(const struct operation){ "rate-import", FOR_ADMINISTRATORS, WRITES, rate_import },
    &(const struct operation){ "rate-list", FOR_USERS, READS, rate_list },
    &(const struct operation){ "rate-check", FOR_USERS, READS, rate_check,
                               .summary = "List the places where GPUs are in use but free" },
    &(const struct operation){ "balance", FOR_USERS, READS, bank_balance },
    &(const struct operation){ "admit", FOR_SUBMITTERS, READS, bank_admit },
    &(const struct operation){ "bank-quote", FOR_SUBMITTERS, READS, bank_admit },
    &(const struct operation){ "bank-deposit", FOR_ADMINISTRATORS, WRITES, bank_deposit },
    &(const struct operation){ "bank-withdraw", FOR_ADMINISTRATORS, WRITES, bank_withdraw },
    &(const struct operation){ "bank-transfer", FOR_ADMINISTRATORS, WRITES, bank_transfer },
    &(const struct operation){ "bank-recharge", FOR_ADMINISTRATORS, WRITES, bank_recharge },
    &(const struct operation){ "bank-deposits", FOR_USERS, READS, bank_deposits },
    &(const struct operation){ "bank-hold", FOR_SCHEDULERS, WRITES_IF_REFUSED, bank_hold },
    &(const struct operation){ "bank-charge", FOR_SCHEDULERS, WRITES, bank_charge },
    &(const struct operation){ "bank-refund", FOR_ADMINISTRATORS, WRITES, bank_refund },
    &(const struct operation){ "bank-reassign", FOR_ADMINISTRATORS, WRITES, bank_reassign },
    &(const struct operation){ "bank-statement", FOR_USERS, READS, bank_statement },
    &(const struct operation){ "bank-check", FOR_ADMINISTRATORS, READS, bank_check },
    &(const struct operation){ "queue-review",
                               FOR_SCHEDULERS,
                               WRITES,
                               bank_review_queue,
                               .summary = "Say which waiting jobs lack funds",
                               { PARAMETERS({ "cluster", "NAME", "the cluster" }) } },
    NULL,
};
