/*
 * What a post-paid payer is billed for a month: whatever its deposits have not covered by the month's end.
 * The bill is then entered as a deposit of its own, so the payer starts the next month owing nothing.
 */
#pragma once

#include "features/bank/books.h"
#include "model/invoice.h"

/*
 * What a month's lines give back for earlier months, and how much of that went to deposits that had ended.
 * Nobody was billed for that part, so it comes off nobody's bill.
 */
struct giving_back {
    int64_t amount, lapsed;
};

/* What one payer is billed for one month, and how that falls on the lines that it paid for. */
struct due {
    bool is_postpaid;
    int64_t amount;          /* below zero, it is a credit note */
    int64_t carried;         /* how much of that is for earlier months, and so falls on no line */
    int64_t charged;         /* the sum of the lines, without what they gave back to lapse */
    struct giving_back back; /* of the lines that are still to come */
    int64_t lines_so_far, due_so_far;
    bool is_whole; /* no deposit has paid for any of the lines */
};

/* Returns what is due from a payer whose funds went so in the month that ends at `until`. */
struct due due_for_month(books_t *books, const char *payer, const struct month_balance *balance,
                         struct giving_back back, int64_t until);

/* Returns how much has lapsed of what the next lines give back. The caller leaves that out of their amounts.
 */
int64_t due_lapsed_part(struct due *due, int64_t given_back);

/* Returns how much of the next line's amount is due. The shares of all the payer's lines add up exactly. */
int64_t due_share(struct due *due, int64_t amount);

/* Enters what is due for a month at the first instant of the next, even if that month is being closed too. */
void due_enter(books_t *books, const char *payer, const char *month, int64_t until, int64_t amount);
