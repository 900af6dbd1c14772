/* The parts of a resized job are charged one by one, but a refund or a move is for the whole job. */
#pragma once

#include "features/bank/charge_entries.h"

/* A part that has ended. */
struct part {
    int64_t id;
    struct span span;
    bool is_last;
};

/* An array of struct part: those that are stored of the attempt that this run is a part of, in order. */
GArray *parts_stored(books_t *books, const struct run *run);

/*
 * Takes from an array of struct decision as much of a provisional charge, and of the refunds, as the price
 * covers, and returns that as another. Both have all the moves.
 */
GArray *parts_take_share(GArray *decisions, int64_t price);

/*
 * For each job that a part was billed of: gives every part the job's moves, and passes refunds that one part
 * cannot take to the others. It rewrites runs, so it comes after an import's records.
 */
void parts_share_decisions(books_t *books);
