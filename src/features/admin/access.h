/* Tokens, sign-in links, and who the caller is taken for. */
#pragma once

#include "api/operation.h"

#define DEFAULT_LISTEN "127.0.0.1:8470"

bool access_whoami(const struct request *request, table_t *result, GError **error);
bool access_login(const struct request *request, table_t *result, GError **error);
bool access_logout(const struct request *request, table_t *result, GError **error);
bool token_create(const struct request *request, table_t *result, GError **error);
bool token_list(const struct request *request, table_t *result, GError **error);
bool token_revoke(const struct request *request, table_t *result, GError **error);

/* Uses up a link's secret, in a transaction of its own, and returns that of a new session. NULL if it is no
 * good. */
char *access_open_session(store_t *store, const char *link, GError **error);

#define SESSION_SECONDS (7 * DAY)
