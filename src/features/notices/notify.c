/* `notify` makes one pass: it queues the notices that have become due, and sends all that wait. */
#include "base/text.h"
#include "features/notices/finders.h"
#include "features/notices/operations.h"
#include "features/notices/sending.h"

#include <time.h>

/* A notice is remembered for so long, and could then be sent again if it were still true. */
#define KEPT_FOR (400 * DAY)

/* After so many tries with no answer from sendmail, the pass leaves the rest to the next. */
#define MOST_UNANSWERED 3

static void add_row(const struct outgoing *mail, const char *status, const char *detail, table_t *result)
{
    g_autofree char *to = g_strjoinv(",", mail->to);

    ADD_ROW(result, value_text(notice_kinds[mail->kind].name), value_text(mail->user),
            value_text(*mail->projects ? mail->projects : NULL), value_text(mail->letter.subject),
            value_text(*to ? to : NULL), value_text(status), value_text(detail),
            value_text(mail->letter.body));
}

static bool are_for_same(const struct outgoing *a, const struct outgoing *b)
{
    return a && a->kind == b->kind && g_strcmp0(a->user, b->user) == 0;
}

/*
 * Returns why the mail is not to be tried now, or NULL. Behind one that is stuck, new notices gather in a
 * single mail. So a week without sendmail does not end in a mail for each pass.
 */
static const char *reason_to_wait(const struct outgoing *mail, const struct outgoing *stuck)
{
    if (!mail->to[0])
        return "no address: set one with `user set --email`, or set [notify] domain";
    if (mail->is_taken)
        return "another pass is sending it, or was killed under 10 minutes ago";
    if (mail->is_paused)
        return "sendmail timed out and may have taken it, so it is not tried again yet";
    if (are_for_same(stuck, mail))
        return "an earlier mail waits";
    return mail->is_over_limit ? "the daily limit is reached" : NULL;
}

static bool send_all(const struct request *request, const GPtrArray *mails, table_t *result, GError **error)
{
    const struct outgoing *stuck = NULL;
    int unanswered = 0;

    for (size_t i = 0; i < mails->len; i++) {
        const struct outgoing *mail = mails->pdata[i];
        const char *reason =
            unanswered < MOST_UNANSWERED ? reason_to_wait(mail, stuck) : "sendmail does not work";
        struct delivery delivery = { .outcome = MAIL_TAKEN };
        if (!reason && params_has(request->params, "dry-run")) {
            add_row(mail, "would be sent", NULL, result);
            continue;
        }
        const bool is_done = reason || send_mail(request, mail, &delivery, error);
        g_autofree char *failure = delivery.failure;
        if (!is_done)
            return false;
        if (reason)
            add_row(mail, "waits", reason, result);
        else if (delivery.outcome != MAIL_TAKEN)
            add_row(mail, failure ? "failed" : "sent", failure, result);
        if (delivery.outcome != MAIL_SENT)
            stuck = mail;
        unanswered += delivery.outcome == MAIL_UNSTARTED || delivery.outcome == MAIL_TIMED_OUT;
    }
    return true;
}

/* A dry run queues as a real one does, looks at the outcome, and takes it all back. */
static GPtrArray *queue_and_gather(const struct request *request, const texts_t *texts, GError **error)
{
    store_t *store = request->store;
    const bool is_dry = params_has(request->params, "dry-run");
    const int64_t now = time(NULL);
    g_autoptr(found_t) found = finders_run(request, now, error);

    if (!found)
        return NULL;
    store_begin(store, BEGIN_WRITE);
    found_queue(found, now);
    outbox_tidy(store, now, now - KEPT_FOR);
    post_drop_unwanted(request, now);
    if (!is_dry) {
        if (!store_commit(store, error))
            return NULL;
        store_begin(store, BEGIN_READ);
    }
    g_autoptr(GPtrArray) mails = post_gather(request, texts, now, !is_dry);
    const bool is_sound = store_check(store, error);
    store_rollback(store);
    return is_sound ? g_steal_pointer(&mails) : NULL;
}

static bool notify(const struct request *request, table_t *result, GError **error)
{
    g_autoptr(config_t) config = config_copy(request->config);
    struct request pass = *request;

    if (!config_get(config, "notify", "from")) {
        if (!params_has(request->params, "dry-run"))
            return fail(
                error, ERROR_USAGE,
                "nothing is sent until the config's [notify] has `from`; --dry-run shows what would be");
        table_add_note(result, "nothing is sent until the config's [notify] has `from`");
        config_set(config, "notify", "from", "corehour@localhost");
    }
    pass.config = config;
    ADD_COLUMNS(result, { "kind", COLUMN_TEXT }, { "user", COLUMN_TEXT }, { "project", COLUMN_TEXT },
                { "subject", COLUMN_TEXT }, { "to", COLUMN_TEXT }, { "status", COLUMN_TEXT },
                { "detail", COLUMN_TEXT }, { "text", COLUMN_TEXT });
    g_autoptr(texts_t) texts = texts_load(config, result);
    g_autoptr(GPtrArray) mails = queue_and_gather(&pass, texts, error);
    return mails && send_all(&pass, mails, result, error);
}

const struct operation notify_operation = {
    .name = "notify",
    .summary = "Send the notices that are due, through sendmail",
    .examples = "  corehour notify --dry-run\n"
                "  corehour notify --every 1h\n",
    .parameters = { PARAMETERS({ "dry-run", NULL, "only show who would get what" }) },
    .permission = FOR_ADMINISTRATORS,
    .transaction = WRITES_IN_BATCHES,
    .needs_existing_store = true,
    .run = notify,
};
