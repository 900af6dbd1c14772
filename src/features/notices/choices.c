/* `notice set` turns kinds of notice off and on for a user, and `notice list` shows what became of each
 * notice. */
#include "base/text.h"
#include "features/notices/operations.h"
#include "features/outbox/kinds.h"
#include "features/outbox/texts.h"
#include "store/name_change.h"

#include <time.h>

static bool turn(store_t *store, const char *user, char *name, bool is_off, GError **error)
{
    g_autoptr(GString) optional = g_string_new(NULL);
    bool is_found = false;

    g_strdelimit(name, "- ", '_');
    for (enum notice_kind kind = 0; kind < NOTICE_KINDS; kind++) {
        const struct notice_kind_info *info = &notice_kinds[kind];
        const bool is_named = g_ascii_strcasecmp(name, info->name) == 0;
        if (is_named && is_off && !info->is_optional)
            return fail(error, ERROR_REFUSED, "%s cannot be turned off", info->name);
        if (info->is_optional)
            g_string_append_printf(optional, "%s, ", info->name);
        if (is_named || (info->is_optional && g_ascii_strcasecmp(name, "all") == 0)) {
            outbox_set_unwanted(store, user, kind, is_off);
            is_found = true;
        }
    }
    return is_found || fail(error, ERROR_USAGE, "there is no kind of notice \"%.40s\"; give %sor all", name,
                            optional->str);
}

static bool turn_listed(const struct request *request, const char *user, bool is_off, GError **error)
{
    g_auto(GStrv) names = params_list(request->params, is_off ? "off" : "on");

    for (char **name = names; *name; name++)
        if (!turn(request->store, user, *name, is_off, error))
            return false;
    return true;
}

static bool set_choices(const struct request *request, table_t *result, GError **error)
{
    const char *named = params_get(request->params, "user");
    const char *user = named ? named : request->caller.user;
    const bool is_own = g_strcmp0(user, request->caller.user) == 0;

    if (!is_own && !request->caller.is_administrator)
        return fail(error, ERROR_FORBIDDEN, "you may choose only your own notices");
    if (!is_own && !user_has_runs_or_settings(request->store, user))
        return fail(error, ERROR_NOT_FOUND, "there is no user \"%s\"; `corehour user list` shows them", user);
    if (!turn_listed(request, user, true, error) || !turn_listed(request, user, false, error))
        return false;
    ADD_COLUMNS(result, { "kind", COLUMN_TEXT }, { "state", COLUMN_TEXT }, { "meaning", COLUMN_TEXT });
    for (enum notice_kind kind = 0; kind < NOTICE_KINDS; kind++) {
        const char *state = notice_kinds[kind].is_optional ? "on" : "always";
        if (outbox_is_unwanted(request->store, user, kind))
            state = "off";
        else if (!notice_kind_is_on(request->config, kind))
            state = "not sent here";
        ADD_ROW(result, value_text(notice_kinds[kind].name), value_text(state),
                value_text(notice_kinds[kind].meaning));
    }
    return true;
}

const struct operation notice_set_operation = {
    .name = "notice-set",
    .summary = "Turn kinds of mail off or on for yourself, and show which you get",
    .examples = "  corehour notice set --off waste,held\n"
                "  corehour notice set --on all\n",
    .parameters = { PARAMETERS(
        { "off", "KINDS", "get no more of these, or of all that are optional", .type = PARAMETER_LIST },
        { "on", "KINDS", "get these again", .type = PARAMETER_LIST },
        { "user", "NAME", "for this user (administrators only)", .refuses_empty = true }) },
    .permission = FOR_USERS,
    .transaction = WRITES,
    .needs_existing_store = true,
    .run = set_choices,
};

static bool list_notices(const struct request *request, table_t *result, GError **error)
{
    static const char *const states[] = { [NOTICE_WAITING] = "waits",
                                          [NOTICE_SENT] = "sent",
                                          [NOTICE_NO_ADDRESS] = "no address",
                                          [NOTICE_TURNED_OFF] = "turned off",
                                          [NOTICE_OUTDATED] = "outdated" };
    const bool sees_all = reads_everything(&request->caller);
    const char *user = params_get(request->params, "user");

    if (!sees_all && (!request->caller.user || (user && !g_str_equal(user, request->caller.user))))
        return fail(error, ERROR_FORBIDDEN, "you may list only your own notices");
    g_autoptr(table_t) warnings = table_new();
    g_autoptr(texts_t) texts = texts_load(request->config, sees_all ? result : warnings);
    g_autoptr(GArray) notices = outbox_recent(request->store, sees_all ? user : request->caller.user,
                                              params_number(request->params, "since", time(NULL) - 30 * DAY));
    ADD_COLUMNS(result, { "queued", COLUMN_TIME }, { "kind", COLUMN_TEXT }, { "user", COLUMN_TEXT },
                { "project", COLUMN_TEXT }, { "subject", COLUMN_TEXT }, { "state", COLUMN_TEXT },
                { "sent", COLUMN_TIME }, { "error", COLUMN_TEXT });
    for (size_t i = 0; i < notices->len; i++) {
        const struct stored_notice *notice = stored_notice_at(notices, i);
        g_auto(letter_t) letter = texts_fill_notice(texts, request->store, notice);
        ADD_ROW(result, value_quantity(notice->status.queued),
                value_text(notice_kinds[notice->name.kind].name), value_text(notice->name.user),
                value_text(notice->name.project), value_text(letter.subject),
                value_text(states[notice->status.state]), value_quantity(notice->status.sent),
                value_text(sees_all ? notice->error : NULL));
    }
    return true;
}

const struct operation notice_list_operation = {
    .name = "notice-list",
    .summary = "List notices, and whether each was sent",
    .examples = "  corehour notice list --user alice --since 90d\n",
    .parameters = { PARAMETERS({ "user", "NAME", "only those to this user", .refuses_empty = true },
                               { "since", "TIME",
                                 "those queued from then on (default: 30d), and all that wait",
                                 .type = PARAMETER_TIME }) },
    .permission = FOR_USERS,
    .transaction = READS,
    .run = list_notices,
};
