#include "features/notices/sending.h"

#include "base/mail.h"
#include "schedulers/tool.h"

#include <signal.h>
#include <time.h>

#define USUAL_SENDMAIL "/usr/sbin/sendmail"

static bool claim(store_t *store, const struct outgoing *mail, bool *is_ours, GError **error)
{
    const int64_t now = time(NULL);

    *is_ours = true;
    store_begin(store, BEGIN_WRITE);
    for (size_t i = 0; i < mail->notices->len && *is_ours; i++)
        *is_ours = outbox_claim(store, stored_notice_at(mail->notices, i), mail->id, now);
    if (*is_ours || !store_check(store, NULL))
        return store_commit(store, error);
    store_rollback(store);
    return true;
}

/* The recipients are arguments, so that sendmail takes none from the text. With -i a lone dot ends nothing.
 */
static GPtrArray *sendmail_line(const config_t *config, const struct mail *mail, GError **error)
{
    const char *command = config_get(config, "notify", "sendmail");
    g_auto(GStrv) words = NULL;

    if (!g_shell_parse_argv(command ? command : USUAL_SENDMAIL, NULL, &words, error))
        return NULL;
    GPtrArray *line = g_ptr_array_new_with_free_func(g_free);
    for (char **word = words; *word; word++)
        g_ptr_array_add(line, g_strdup(*word));
    g_ptr_array_add(line, g_strdup("-i"));
    g_ptr_array_add(line, g_strdup("-f"));
    g_ptr_array_add(line, mail_wire_address(mail->from));
    g_ptr_array_add(line, g_strdup("--"));
    for (const char *const *address = mail->to; *address; address++)
        g_ptr_array_add(line, mail_wire_address(*address));
    g_ptr_array_add(line, NULL);
    return line;
}

static enum outcome hand_over(const config_t *config, const struct outgoing *outgoing, GError **error)
{
    g_autofree char *from_name = NULL;
    g_autofree char *from = mail_split_sender(config_get(config, "notify", "from"), &from_name);
    const struct mail mail = { .from = from,
                               .from_name = from_name,
                               .to = (const char *const *)outgoing->to,
                               .to_name = outgoing->full_name,
                               .subject = outgoing->letter.subject,
                               .body = outgoing->letter.body,
                               .id = outgoing->id,
                               .time = time(NULL) };
    g_autoptr(GString) text = mail_write(&mail);
    g_autoptr(GPtrArray) line = sendmail_line(config, &mail, error);
    g_auto(tool_result_t) result = { 0 };

    if (!line)
        return MAIL_UNSTARTED;
    if (!tool_exists(line->pdata[0])) {
        g_set_error(error, COREHOUR_ERROR, ERROR_FAILED,
                    "there is no program %s; install a mail program, or name one in [notify] sendmail",
                    (const char *)line->pdata[0]);
        return MAIL_UNSTARTED;
    }
    const struct tool_call call = { .argv = (const char *const *)line->pdata,
                                    .input = text,
                                    .may_detach = true };
    if (!tool_call(&call, &result, error))
        return result.has_timed_out ? MAIL_TIMED_OUT : MAIL_UNSTARTED;
    return tool_succeeded(&result, error) ? MAIL_SENT : MAIL_REFUSED;
}

static bool claim_and_send(const struct request *request, const struct outgoing *mail,
                           struct delivery *delivery, GError **error)
{
    g_autoptr(GError) failure = NULL;
    bool is_ours;

    *delivery = (struct delivery){ .outcome = MAIL_TAKEN };
    if (!claim(request->store, mail, &is_ours, error))
        return false;
    if (!is_ours)
        return true;
    delivery->outcome = hand_over(request->config, mail, &failure);
    delivery->failure = failure ? g_utf8_make_valid(failure->message, -1) : NULL;
    return outbox_note_try(request->store, mail->notices, delivery->failure,
                           delivery->outcome == MAIL_TIMED_OUT, time(NULL), error);
}

/* A restart must wait until the mail is marked. systemd signals sendmail too, which inherits the mask. */
bool send_mail(const struct request *request, const struct outgoing *mail, struct delivery *delivery,
               GError **error)
{
    sigset_t endings, before;

    sigemptyset(&endings);
    sigaddset(&endings, SIGTERM);
    sigaddset(&endings, SIGINT);
    sigaddset(&endings, SIGHUP);
    pthread_sigmask(SIG_BLOCK, &endings, &before);
    const bool is_done = claim_and_send(request, mail, delivery, error);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return is_done;
}
