/*
 * A month, and one project's invoice for it. An invoice holds all that it shows, with the names and the
 * attributes of its time, so that nothing that happens later can change it.
 */
#pragma once

#include "model/charge_parts.h"
#include "model/run.h"

/* What stands for the currency until the config names one. */
#define NO_CURRENCY "credits"

/* A month of the site's calendar, with the settings that it is billed by. */
struct closing {
    char month[8];        /* as 2026-11 */
    struct span span;     /* it begins where the month before it ended, even if the site's zone has changed */
    bool is_final;        /* its invoices are stored */
    const char *made_on;  /* the day on which it was closed; NULL while it is open */
    const char *tree;     /* which of the stored trees of projects is its own */
    int64_t last_rename;  /* the last that had been made when it was closed */
    int64_t credit_value; /* see base/money.h */
    const char *currency;
    const char *site_name, *site_address, *remark; /* each may be NULL */
};

/* An invoice's lines are in this order. Stores hold these numbers. */
enum line_kind {
    LINE_USAGE,
    LINE_FEE,
    LINE_REFUND,
    LINE_LATE,    /* a late record, a correction or an undo, for a month that was closed by then */
    LINE_MOVED,   /* runs that were moved to the project or away from it */
    LINE_CARRIED, /* it charges nothing, and is due for a debt that this month did not cause */
    LINE_KINDS,
};

struct invoice_line {
    enum line_kind kind;
    int64_t section;             /* which of the invoice's sets of attributes it falls under */
    struct charge_part part;     /* its resource, price, quantity and credits; a charge is above zero */
    const char *payer;           /* whose funds were charged */
    const char *note;            /* of a fee or a refund; may be NULL */
    int64_t first_day, last_day; /* that it is for, as days since 1970 in the site's calendar */
    int64_t cents;
    int64_t due_cents; /* how much of that no deposit has paid, if the payer is post-paid */
};

/* What one user's runs were charged, less refunds. */
struct invoice_user {
    const char *user, *full_name; /* either may be NULL */
    int64_t amount, cents;
};

/* A project's attributes may change within a month. Each set that they form is a section. */
struct invoice_attribute {
    int64_t section;
    const char *name, *value;
};

/* How a payer's funds went in a month, in credits. The first three less the next two are `closing`. */
struct month_balance {
    int64_t opening;
    int64_t invoiced;  /* what was due for the month before */
    int64_t deposited; /* less what was withdrawn or transferred out */
    int64_t charged, lapsed;
    int64_t closing;
};

/* It borrows its texts. */
struct invoice {
    const char *number;  /* NULL for a draft */
    const char *project; /* the project's present name */
    const char *name;    /* its name on the invoice */
    const char *description;
    const char *payer; /* whose balance is shown: its own, unless a project above it paid for everything */
    bool is_postpaid;
    struct month_balance balance;
    GArray *lines;      /* struct invoice_line */
    GArray *users;      /* struct invoice_user, the largest first */
    GArray *attributes; /* struct invoice_attribute, by section and name */
};

/* Returns an empty array that frees the invoices that are added to it. The caller frees it. */
GPtrArray *invoices_new(void);

/* Adds an empty invoice to such an array, and returns it. */
struct invoice *invoices_add(GPtrArray *invoices);

static inline struct invoice_line *invoice_line_at(const struct invoice *invoice, size_t index)
{
    return &g_array_index(invoice->lines, struct invoice_line, index);
}

static inline struct invoice_user *invoice_user_at(const struct invoice *invoice, size_t index)
{
    return &g_array_index(invoice->users, struct invoice_user, index);
}

static inline struct invoice_attribute *invoice_attribute_at(const struct invoice *invoice, size_t index)
{
    return &g_array_index(invoice->attributes, struct invoice_attribute, index);
}

/* The sums of some lines. */
struct invoice_total {
    int64_t amount, cents, due_cents;
};

/* Adds a line to the sums. */
void invoice_total_add(struct invoice_total *total, const struct invoice_line *line);

/* Returns the sums of all the lines. */
struct invoice_total invoice_total(const struct invoice *invoice);

/* Returns the attribute's value in a section, or NULL. */
const char *invoice_attribute(const struct invoice *invoice, int64_t section, const char *name);

/* Returns the int64_t sections that the lines fall under, ascending. The caller frees the array. */
GArray *invoice_sections(const struct invoice *invoice);

/* Returns true if the lines fall under more than one set of attributes. */
bool invoice_has_sections(const struct invoice *invoice);

/* Returns true if more than one project's funds were charged. */
bool invoice_has_several_payers(const struct invoice *invoice);
