/*
 * What a charge is made of: so much of each resource at each price. The journal keeps these with its entries,
 * so that a bill needs neither the runs nor the rates. Lists are added and taken from each other exactly.
 */
#pragma once

#include "base/bytes.h"
#include "model/rate.h"
#include "model/resources.h"

/* Lists are in this order. */
enum part_kind {
    PART_RESOURCE,
    PART_UNITEMISED, /* of a charge that was first made in store format 10, which kept no parts */
    PART_REFUND,
};

/* No quantity or price is larger, so sums of them cannot overflow. */
#define LARGEST_PART_FIGURE (FINE * FINE * MILLION)

/* Only a resource has a name, a price and a quantity. What is given back is below zero. */
struct charge_part {
    enum part_kind kind;
    char resource[LONGEST_RESOURCE_NAME + 1]; /* as in struct price_part */
    fine_t price;                             /* for an hour of one */
    __int128 quantity;                        /* in resource-milliseconds */
    int64_t amount;
};

/* An array of struct charge_part, with one for each resource and price: cpu, mem, node, and then by name. */
typedef GArray charge_parts_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(charge_parts_t, g_array_unref)

/* Returns an empty list, which the caller frees. */
charge_parts_t *charge_parts_new(void);

static inline struct charge_part *charge_part_at(const charge_parts_t *parts, size_t index)
{
    return &g_array_index(parts, struct charge_part, index);
}

/* Adds the part, or with a sign of -1 takes it away. A part that comes to nothing leaves the list. */
void charge_parts_add(charge_parts_t *parts, const struct charge_part *part, int sign);

/* Does the same for each of some packed parts. Returns false if they are damaged. */
bool charge_parts_add_packed(charge_parts_t *parts, struct bytes packed, int sign);

/* Returns the sum of the amounts. */
int64_t charge_parts_total(const charge_parts_t *parts);

/* Appends one part, or with a sign of -1 its opposite. docs/store-format.md has the form. */
void charge_part_pack(GString *out, const struct charge_part *part, int sign);

/* Does the same for a list. */
void charge_parts_pack(GString *out, const charge_parts_t *parts, int sign);

/* Reads one packed part. Returns false if it is damaged. */
bool charge_part_unpack(struct bytes packed, struct charge_part *part);

/*
 * Takes the same share of each part out of the list, so that the amounts come to `amount`, which is at most
 * their total. Returns what was taken, which the caller frees.
 */
charge_parts_t *charge_parts_take(charge_parts_t *parts, int64_t amount);

/* Returns the part's quantity in resource-hours, for showing. */
double charge_part_hours(const struct charge_part *part);
