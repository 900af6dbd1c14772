/* What the command line needs to know of the answer of `bank refund`. */
#pragma once

/* The values of its column `status`. */
#define REFUND_MADE "refunded"
#define REFUND_UNCHANGED "unchanged"
#define REFUND_UNCONFIRMED "unconfirmed"
#define REFUND_DRY_RUN "dry-run"
