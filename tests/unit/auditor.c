/* An auditor's token changes nothing, however an operation was declared. */
#include "api/operation.h"
#include "store/tokens.h"

static const struct caller auditors_token = { .user = "token 1", .is_auditor = true, .is_read_only = true };

static bool add_token(const struct request *request, G_GNUC_UNUSED table_t *result,
                      G_GNUC_UNUSED GError **error)
{
    struct token token = { .kind = TOKEN_USER, .name = "root", .expires = LAST_TIME };

    g_free(tokens_add(request->store, &token));
    return true;
}

/* Returns how many tokens the store has after the call, which is 1 if the operation's change was kept. */
static size_t call(const struct operation *operation, struct caller caller, bool *is_done)
{
    g_autoptr(store_t) store = store_open_scratch(NULL);
    g_autoptr(params_t) params = params_new();
    g_autoptr(table_t) result = table_new();

    *is_done = operation_call(operation, &(struct request){ store, caller, params }, result, NULL);
    store_begin(store, BEGIN_READ);
    g_autoptr(GArray) tokens = tokens_read(store, 0);
    return tokens->len;
}

static void test_no_permission_lets_the_token_write(void)
{
    for (enum permission permission = FOR_ANY_IDENTITY; permission < PERMISSIONS; permission++) {
        for (enum transaction transaction = READS; transaction <= WRITES_IN_BATCHES; transaction++) {
            const struct operation careless = { "careless", permission, transaction, add_token };
            bool is_done;

            g_assert_cmpuint(call(&careless, auditors_token, &is_done), ==, 0);
            g_assert_cmpint(is_done, ==, transaction == READS && permission != FOR_ADMINISTRATORS);
        }
    }
}

static void test_a_listed_auditor_writes_only_as_a_user(void)
{
    const struct caller ada = { .user = "ada", .is_auditor = true }, bob = { .user = "bob" };

    for (enum permission permission = FOR_NOBODY; permission < PERMISSIONS; permission++) {
        const struct operation change = { "change", permission, WRITES, add_token };

        g_assert_cmpint(operation_permits(&change, &ada, NULL), ==, operation_permits(&change, &bob, NULL));
    }
    bool is_done;
    g_assert_cmpuint(call(&(struct operation){ "change", FOR_USERS, WRITES, add_token }, ada, &is_done), ==,
                     1);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/auditor/no-permission-lets-the-token-write", test_no_permission_lets_the_token_write);
    g_test_add_func("/auditor/a-listed-auditor-writes-only-as-a-user",
                    test_a_listed_auditor_writes_only_as_a_user);
    return g_test_run();
}
