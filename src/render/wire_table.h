/* A table with its types, for our own client: a line of JSON that describes it, then a line for each row. */
#pragma once

#include "base/error.h"
#include "base/table.h"

#define WIRE_TABLE_TYPE "application/vnd.corehour.table"

void wire_append_head(GString *out, const table_t *table);
void wire_append_rows(GString *out, const table_t *table);

/* `text` is cut up. */
bool wire_read_table(char *text, table_t *table, GError **error);

/* Between error codes and HTTP statuses. */
int wire_status_of(const GError *error);
enum error_code wire_code_of(int status);
