/* Running statements and reading their rows. These are members of the engine. */
#pragma once

#include "db/postgres/connection.h"

sql_t *statement_start(store_t *store, const char *text, const char *kinds, const union sql_value *values);
int64_t statement_insert(store_t *store, const char *text, const char *kinds, const union sql_value *values);
bool statement_step(store_t *store, sql_t *base);
void statement_reset(sql_t *base);
void statement_free(void *base);

int64_t statement_number(sql_t *base, int column, int64_t if_null);
struct bytes statement_bytes(sql_t *base, int column);
const char *statement_text(sql_t *base, int column);

unsigned type_of_kind(char kind);

/* A value in PostgreSQL's binary form, which for a number is put in `room`. NULL has no data. */
struct bytes binary_form(char kind, const union sql_value *value, uint64_t *room);
