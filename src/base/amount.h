/* Credits, held as integers so fine that a core-second at a rate with three decimals is exact. */
#pragma once

#include "base/quantity.h"

/* One core-millisecond at one credit for each core-hour is 1. */
#define CREDIT INT64_C(3600000)
#define LARGEST_AMOUNT (CREDIT * 100000000000)

/* Shares and fractions are in millionths. */
#define MILLION INT64_C(1000000)

/* Reads credits, as digits with an optional fraction. Returns false unless it is 0 to LARGEST_AMOUNT. */
bool parse_amount(const char *text, int64_t *amount);

/* Reads a share: a weight such as 2.5, or an amount such as "4nodes" or "1 node"; else returns false. */
bool parse_share(const char *text, int64_t *millionths, bool *is_nodes);

/* Appends credits for programs, with six decimals. */
void append_exact_amount(GString *out, int64_t amount);

/* Appends credits for people, as "1,234.50", with more decimals for a small amount. */
void append_amount(GString *out, int64_t amount);
