#include "features/notices/post.h"

#include "base/mail.h"
#include "base/text.h"
#include "features/outbox/kinds.h"
#include "features/projects/visibility.h"
#include "model/run.h"
#include "store/attributes.h"
#include "store/renames.h"

#include <string.h>

/* A try that has not been seen to end is taken to be running for this long. sendmail itself gets 30 seconds.
 */
#define CLAIM_SECONDS (10 * MINUTE)

#define WAIT_FOR_ADDRESS (30 * DAY)

/* A mail gives its first notices in full and the others by their subjects, so that it leaves none out. */
#define MOST_IN_FULL 5
#define MOST_IN_A_MAIL 1000

/* Returns the user's address, or NULL. The caller frees it. */
static char *address_of(const struct request *request, const char *user)
{
    const char *email = people_get(request->store, user).email;
    const char *domain = config_get(request->config, "notify", "domain");

    if (!email && !domain)
        return NULL;
    g_autofree char *address = email ? g_strdup(email) : g_strconcat(user, "@", domain, NULL);
    return mail_is_address(address) ? g_steal_pointer(&address) : NULL;
}

static void add_administrators(const struct request *request, GPtrArray *addresses)
{
    const char *list = config_get(request->config, "notify", "administrators");
    const bool has_addresses = list != NULL;

    if (!list)
        list = config_get(request->config, "server", "administrators");
    g_auto(GStrv) names = text_split_list(list ? list : "root");
    for (char **name = names; *name; name++) {
        char *address =
            has_addresses && mail_is_address(*name) ? g_strdup(*name) : address_of(request, *name);
        if (address)
            g_ptr_array_add(addresses, address);
    }
}

/* Returns the addresses of a user, or with NULL of the administrators. Free them with g_strfreev(). */
static char **addresses_of(const struct request *request, const char *user)
{
    GPtrArray *addresses = g_ptr_array_new();

    if (user)
        g_ptr_array_add(addresses, address_of(request, user));
    else
        add_administrators(request, addresses);
    g_ptr_array_add(addresses, NULL);
    return (char **)g_ptr_array_free(addresses, FALSE);
}

static enum notice_state fate_of(const struct request *request, const struct stored_notice *notice,
                                 int64_t now)
{
    const struct notice_name *name = &notice->name;

    if (!notice_kind_is_on(request->config, name->kind) ||
        (name->user && outbox_is_unwanted(request->store, name->user, name->kind)))
        return NOTICE_TURNED_OFF;
    if (renames_is_pseudonym(request->store, name->user))
        return NOTICE_NO_ADDRESS;
    /* A project's figures are for its managers, and this one may have left while the notice waited. */
    if (name->user && name->project && !highest_managed_by(request->store, name->user, name->project))
        return NOTICE_OUTDATED;
    if (notice->status.queued > now - WAIT_FOR_ADDRESS)
        return NOTICE_WAITING;
    g_auto(GStrv) addresses = addresses_of(request, name->user);
    return addresses[0] ? NOTICE_WAITING : NOTICE_NO_ADDRESS;
}

void post_drop_unwanted(const struct request *request, int64_t now)
{
    g_autoptr(GArray) waiting = outbox_waiting(request->store);

    for (size_t i = 0; i < waiting->len; i++) {
        const enum notice_state fate = fate_of(request, stored_notice_at(waiting, i), now);
        if (fate != NOTICE_WAITING)
            outbox_drop(request->store, stored_notice_at(waiting, i)->id, fate);
    }
}

static void outgoing_free(void *data)
{
    struct outgoing *mail = data;

    g_free(mail->user);
    g_free(mail->projects);
    g_strfreev(mail->to);
    g_free(mail->full_name);
    letter_clear(&mail->letter);
    g_free(mail->id);
    g_array_unref(mail->notices);
    g_free(mail);
}

/* Some notices that go in one mail. */
struct bundle {
    const struct stored_notice *notices;
    size_t count;
};

static char *projects_of(struct bundle bundle)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    GString *names = g_string_new(NULL);

    for (size_t i = 0; i < bundle.count; i++) {
        const char *project = bundle.notices[i].name.project;
        if (project && g_hash_table_add(seen, (void *)project))
            g_string_append_printf(names, "%s%s", names->len ? "," : "", project);
    }
    return g_string_free(names, FALSE);
}

static letter_t write_letter(store_t *store, const texts_t *texts, struct bundle bundle,
                             const struct outgoing *mail)
{
    const struct notice_kind_info *kind = &notice_kinds[mail->kind];
    g_auto(letter_t) first = texts_fill_notice(texts, store, bundle.notices);
    g_autoptr(GString) body = g_string_new(first.body), rest = g_string_new(NULL);
    g_autoptr(GHashTable) values = g_hash_table_new(g_str_hash, g_str_equal);
    g_autofree char *others = g_strdup_printf("%zu", bundle.count - 1);

    for (size_t i = 1; i < bundle.count; i++) {
        g_auto(letter_t) next = texts_fill_notice(texts, store, bundle.notices + i);
        if (i < MOST_IN_FULL)
            g_string_append_printf(body, "\n\n* * *\n\n%s", next.body);
        else
            g_string_append_printf(rest, "\n    %s", next.subject);
    }
    g_hash_table_insert(values, (void *)"subject", first.subject);
    g_hash_table_insert(values, (void *)"others", others);
    g_hash_table_insert(values, (void *)"name", mail->full_name ? mail->full_name : mail->user);
    g_hash_table_insert(values, (void *)"user", mail->user);
    g_hash_table_insert(values, (void *)"body", body->str);
    g_hash_table_insert(values, (void *)"rest", rest->str);
    g_hash_table_insert(values, (void *)"kind", (void *)kind->name);
    g_hash_table_insert(values, (void *)"optional_kind", kind->is_optional ? (void *)kind->name : NULL);
    g_auto(letter_t) framed = texts_fill(texts, FRAME_TEXT, values);
    return (letter_t){ .subject = g_strdup(bundle.count > 1 ? framed.subject : first.subject),
                       .body = g_strconcat(framed.body, "\n", NULL) };
}

static struct outgoing *make_mail(const struct request *request, const texts_t *texts, struct bundle bundle,
                                  bool asks_system)
{
    const struct stored_notice *first = bundle.notices;
    const char *user = first->name.user;
    struct outgoing *mail = g_new0(struct outgoing, 1);

    mail->kind = first->name.kind;
    mail->user = g_strdup(user);
    mail->projects = projects_of(bundle);
    mail->to = addresses_of(request, user);
    mail->full_name = g_strdup(user && asks_system ? people_full_name(request->store, user)
                                                   : people_get(request->store, user).full_name);
    mail->letter = write_letter(request->store, texts, bundle, mail);
    mail->id = first->mail ? g_strdup(first->mail) : g_uuid_string_random();
    mail->notices = g_array_new(FALSE, FALSE, sizeof(struct stored_notice));
    for (const struct stored_notice *each = first; each < first + bundle.count; each++)
        g_array_append_vals(
            mail->notices,
            &(struct stored_notice){ .id = each->id, .tried = each->tried, .error = each->error ? "" : NULL },
            1);
    return mail;
}

static bool has_same_recipient(const struct stored_notice *a, const struct stored_notice *b)
{
    return a->name.kind == b->name.kind && g_strcmp0(a->name.user, b->name.user) == 0;
}

/* A claim from the future was made before the clock was put back, and must lapse too. */
static bool is_claimed(const struct stored_notice *notice, int64_t now)
{
    return is_known(notice->tried) && !notice->error && ABS(now - notice->tried) < CLAIM_SECONDS;
}

/* A sendmail that takes a mail and then hangs would deliver it in every pass, so the pauses grow. */
static bool is_paused(const struct stored_notice *notice, int64_t now)
{
    int64_t pause = CLAIM_SECONDS;

    for (int64_t i = 1; i < notice->timeouts && pause < DAY; i++)
        pause *= 4;
    return notice->timeouts > 0 && is_known(notice->tried) && ABS(now - notice->tried) < MIN(pause, DAY);
}

static int64_t daily_limit(const config_t *config, enum notice_kind kind)
{
    const char *setting = notice_setting(config, kind, "daily_limit");
    int64_t limit = notice_kinds[kind].daily_limit;

    if (setting)
        parse_count(setting, &limit);
    return limit;
}

GPtrArray *post_gather(const struct request *request, const texts_t *texts, int64_t now, bool asks_system)
{
    g_autoptr(GArray) waiting = outbox_waiting(request->store);
    GPtrArray *mails = g_ptr_array_new_with_free_func(outgoing_free);
    int64_t todays_mails = 0;

    for (size_t start = 0; start < waiting->len;) {
        const struct stored_notice *first = stored_notice_at(waiting, start);
        struct bundle bundle = { first, 1 };
        while (start + bundle.count < waiting->len && bundle.count < MOST_IN_A_MAIL &&
               has_same_recipient(first, first + bundle.count) &&
               g_strcmp0(first->mail, first[bundle.count].mail) == 0)
            bundle.count++;
        if (start == 0 || !has_same_recipient(first - 1, first))
            todays_mails = outbox_count_mails(request->store, &first->name, now - DAY);
        struct outgoing *mail = make_mail(request, texts, bundle, asks_system);
        mail->is_over_limit = ++todays_mails > daily_limit(request->config, mail->kind);
        mail->is_taken = is_claimed(first, now);
        mail->is_paused = is_paused(first, now);
        g_ptr_array_add(mails, mail);
        start += bundle.count;
    }
    return mails;
}
