/* Money, in whole cents. Credits become money only on an invoice, where the rounded rows must still add up.
 */
#pragma once

#include "base/amount.h"

/* What one credit is worth is held in billionths of the currency's unit. */
#define CREDIT_VALUE_UNIT INT64_C(1000000000)

/* Reads a credit's value. Returns false unless it is above 0 and at most 100,000, so that no sum overflows.
 */
bool parse_credit_value(const char *text, int64_t *value);

/* Returns an amount of credits in cents. Half a cent is rounded away from zero. */
int64_t money_cents(int64_t amount, int64_t credit_value);

/*
 * Turns each amount into cents so that they add up to `total`. The cents that rounding down leaves over go to
 * the amounts that it cut most, and among equals to the first.
 */
void money_apportion(const int64_t *amounts, int64_t *cents, size_t count, int64_t credit_value,
                     int64_t total);

/* Appends cents as 1234.50, or `for_people` as 1,234.50. */
void append_money(GString *out, int64_t cents, bool for_people);
