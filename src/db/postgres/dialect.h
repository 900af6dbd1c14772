/* The store's SQL, which is written as SQLite takes it, in PostgreSQL's words. Free the results. */
#pragma once

/* `kinds` are those of its arguments, as for sql_start(). */
char *dialect_statement(const char *text, const char *kinds);

/* Also translates what defines tables. It calls the functions that `dialect_functions` defines. */
char *dialect_script(const char *text);

extern const char dialect_functions[];
