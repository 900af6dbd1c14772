/* The parts of a resized job are charged one by one, but a refund or a move is for the whole job. */
#pragma once

#include "features/bank/books.h"

/*
 * Spreads the decisions over the parts of each resized job that has been billed since the last call. Every
 * part gets the job's moves, and refunds that one part cannot take pass to the others. This rewrites stored
 * runs, so an import calls it only after its records are written.
 */
void resized_decisions_share(books_t *books);
