/* The part of libpq that is used. It is opened when first needed, so building takes none of its files. */
#pragma once

#include <stdbool.h>

typedef struct pg_conn PGconn;
typedef struct pg_result PGresult;

typedef struct {
    char *keyword, *envvar, *compiled, *val, *label, *dispchar;
    int dispsize;
} PQconninfoOption;

enum { CONNECTION_OK };
enum { PQPING_OK, PQPING_REJECT, PQPING_NO_RESPONSE, PQPING_NO_ATTEMPT };
enum { PQTRANS_IDLE };
enum { PGRES_COMMAND_OK = 1, PGRES_TUPLES_OK, PGRES_COPY_IN = 4, PGRES_SINGLE_TUPLE = 9 };
enum { PG_DIAG_SEVERITY_NONLOCALIZED = 'V', PG_DIAG_SQLSTATE = 'C', PG_DIAG_MESSAGE_PRIMARY = 'M' };
enum { OID_BYTEA = 17, OID_INT8 = 20, OID_TEXT = 25, OID_NUMERIC = 1700 };

/* Each is libpq's function of that name with PQ before it. */
#define LIBPQ_FUNCTIONS(F)                                                                                   \
    F(PQconninfoOption *, conninfoParse, const char *, char **)                                              \
    F(void, conninfoFree, PQconninfoOption *)                                                                \
    F(PGconn *, connectdbParams, const char *const *, const char *const *, int)                              \
    F(int, pingParams, const char *const *, const char *const *, int)                                        \
    F(void, finish, PGconn *)                                                                                \
    F(int, status, const PGconn *)                                                                           \
    F(int, transactionStatus, const PGconn *)                                                                \
    F(int, serverVersion, const PGconn *)                                                                    \
    F(char *, errorMessage, const PGconn *)                                                                  \
    F(void *, setNoticeProcessor, PGconn *, void (*)(void *, const char *), void *)                          \
    F(PGresult *, exec, PGconn *, const char *)                                                              \
    F(PGresult *, prepare, PGconn *, const char *, const char *, int, const unsigned *)                      \
    F(int, sendQueryParams, PGconn *, const char *, int, const unsigned *, const char *const *, const int *, \
      const int *, int)                                                                                      \
    F(int, sendQueryPrepared, PGconn *, const char *, int, const char *const *, const int *, const int *,    \
      int)                                                                                                   \
    F(int, setSingleRowMode, PGconn *)                                                                       \
    F(PGresult *, getResult, PGconn *)                                                                       \
    F(int, putCopyData, PGconn *, const char *, int)                                                         \
    F(int, putCopyEnd, PGconn *, const char *)                                                               \
    F(int, resultStatus, const PGresult *)                                                                   \
    F(char *, resultErrorField, const PGresult *, int)                                                       \
    F(char *, cmdTuples, PGresult *)                                                                         \
    F(int, ntuples, const PGresult *)                                                                        \
    F(int, nfields, const PGresult *)                                                                        \
    F(unsigned, ftype, const PGresult *, int)                                                                \
    F(char *, getvalue, const PGresult *, int, int)                                                          \
    F(int, getlength, const PGresult *, int, int)                                                            \
    F(int, getisnull, const PGresult *, int, int)                                                            \
    F(void, clear, PGresult *)

#define LIBPQ_MEMBER(result, name, ...)                                                                      \
    result (*name)(__VA_ARGS__); /* NOLINT(bugprone-macro-parentheses)                                       \
                                  */

extern struct libpq {
    LIBPQ_FUNCTIONS(LIBPQ_MEMBER)
} pq;

/* Fills `pq`. False if the library is not installed. */
bool libpq_load(void);
