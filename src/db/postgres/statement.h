/*
 * Running statements on PostgreSQL. The functions that have no comment are members of struct engine.
 *
 * Rows are taken one at a time as they arrive, so memory does not grow with an answer. A connection carries
 * one answer at once: if another statement starts before the last row, the rest wait in a spool.
 */
#pragma once

#include "db/postgres/connection.h"

sql_t *statement_start(store_t *store, const char *text, const struct sql_value *values, int count);
int64_t statement_insert(store_t *store, const char *text, const struct sql_value *values, int count);
bool statement_step(store_t *store, sql_t *base);
void statement_reset(sql_t *base);
int64_t statement_number(sql_t *base, int column, int64_t if_null);
struct bytes statement_bytes(sql_t *base, int column);
const char *statement_text(sql_t *base, int column);

/* Frees a statement, for the connection's table of them. */
void statement_free(void *base);

/* Returns PostgreSQL's id for the value's type. */
Oid type_id_of(const struct sql_value *value);

/* Returns the value in PostgreSQL's binary form, which for a number is put in `room`. NULL has no data. */
struct bytes binary_form(const struct sql_value *value, uint64_t *room);
