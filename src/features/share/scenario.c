#include "features/share/scenario.h"

#include "base/amount.h"
#include "base/error.h"
#include "base/text.h"
#include "features/share/rule_settings.h"

#include <string.h>

#define GROUP_SECTION "group "
#define MAX_GROUPS 1000
#define MAX_JOBS 5000000
#define MAX_NODES 1000000
#define MAX_DAYS 36500

struct section {
    GKeyFile *file;
    const char *name;
    GError *failure;      /* the first wrong value; the reading goes on, so that unknown keys are found */
    const char *repeated; /* the first key that is given twice */
};

/* Removes the key, so that what is left at the end is unknown. */
static char *take_text(struct section *section, const char *key)
{
    char *text = g_key_file_get_value(section->file, section->name, key, NULL);

    if (!text)
        return NULL;
    int times = 0;
    g_auto(GStrv) keys = g_key_file_get_keys(section->file, section->name, NULL, NULL);
    for (char **each = keys; *each; each++)
        if (g_str_equal(*each, key))
            times++;
    if (times > 1 && !section->repeated)
        section->repeated = key;
    g_key_file_remove_key(section->file, section->name, key, NULL);
    text[strcspn(text, "#;")] = '\0';
    return g_strstrip(text);
}

static void refuse(struct section *section, const char *key, const char *text, const char *form)
{
    g_autofree char *value = text ? g_strdup_printf("\"%s\"", text) : g_strdup("missing");

    if (!section->failure)
        section->failure = g_error_new(COREHOUR_ERROR, ERROR_INPUT, "[%s] %s is %s; it must be %s",
                                       section->name, key, value, form);
}

/* If the fallback is UNKNOWN, the key must be there. */
static int64_t take_whole(struct section *section, const char *key, int64_t fallback, int64_t max)
{
    g_autofree char *text = take_text(section, key);
    g_autofree char *form = g_strdup_printf("a whole number from 1 to %" G_GINT64_FORMAT, max);
    int64_t count = fallback;

    if ((!text || parse_count(text, &count)) && count >= 1 && count <= max)
        return count;
    refuse(section, key, text, form);
    return 1;
}

static int64_t take_scaled(struct section *section, const char *key, int64_t unit, int64_t fallback)
{
    g_autofree char *text = take_text(section, key);

    if (text && !parse_scaled(text, unit, &fallback))
        refuse(section, key, text, "a number such as 2 or 0.5");
    return fallback;
}

static void take_hours(struct section *section, struct flood *flood)
{
    g_autofree char *text = take_text(section, "hours");
    g_auto(GStrv) ends = g_strsplit(text ? text : "2-24", "-", 2);

    if (ends[0]) {
        const char *shortest = g_strstrip(ends[0]);
        const char *longest = ends[1] ? g_strstrip(ends[1]) : shortest;
        bool is_read =
            parse_scaled(shortest, HOUR, &flood->shortest) && parse_scaled(longest, HOUR, &flood->longest);
        if (is_read && flood->shortest > 0 && flood->shortest <= flood->longest &&
            flood->longest <= 365 * DAY)
            return;
    }
    refuse(section, "hours", text, "a number or a range, such as 12 or 2-24, up to a year");
    flood->shortest = flood->longest = HOUR;
}

static void need_order(struct section *section, int64_t earlier, int64_t later, const char *message)
{
    if (earlier >= later && !section->failure)
        section->failure = g_error_new(COREHOUR_ERROR, ERROR_INPUT, "[%s] %s", section->name, message);
}

static void read_cluster(struct section *section, workload_t *workload, struct share_rule *rule)
{
    workload->cores = take_whole(section, "nodes", UNKNOWN, MAX_NODES);
    workload->until = take_whole(section, "days", UNKNOWN, MAX_DAYS) * DAY;
    workload->since = take_scaled(section, "measure_from_day", DAY, 0);
    need_order(section, workload->since, workload->until, "measure_from_day must be less than days");
    for (const struct rule_setting *setting = rule_settings; setting->option; setting++) {
        g_autofree char *text = take_text(section, setting->key);
        if (text && !section->failure)
            share_rule_set(rule, setting->option, text, setting->key, &section->failure);
    }
}

static void read_group(struct section *section, workload_t *workload)
{
    const char *name = section->name + strlen(GROUP_SECTION);
    double share = (double)take_scaled(section, "share", MILLION, MILLION) / MILLION;
    double used_hours = (double)take_scaled(section, "used_node_days", DAY, 0) / HOUR;
    int64_t copies = take_whole(section, "copies", 1, MAX_GROUPS);
    struct flood flood = { .from = take_scaled(section, "from_day", DAY, 0),
                           .until = take_scaled(section, "until_day", DAY, workload->until),
                           .cores = take_whole(section, "job_nodes", 1, workload->cores),
                           .at_once = take_whole(section, "jobs_at_once", MAX_JOBS, MAX_JOBS) };

    take_hours(section, &flood);
    need_order(section, flood.from, MIN(flood.until, workload->until),
               "from_day must be less than until_day and days");
    for (int copy = 1; copy <= copies; copy++) {
        g_autofree char *numbered = g_strdup_printf("%s%d", name, copy);
        flood.user =
            share_tree_add(workload->tree, workload->tree->root, copies > 1 ? numbered : name, share);
        owner_add(flood.user, used_hours, 0, 0);
        g_array_append_val(workload->floods, flood);
    }
}

static bool end_section(struct section *section, GError **error)
{
    g_auto(GStrv) left = g_key_file_get_keys(section->file, section->name, NULL, NULL);

    if (left && *left) {
        g_clear_error(&section->failure);
        if (section->repeated)
            return fail(error, ERROR_INPUT, "[%s] gives %s twice", section->name, section->repeated);
        return fail(error, ERROR_INPUT, "[%s] has no setting named \"%s\"", section->name, *left);
    }
    if (section->failure)
        g_propagate_error(error, section->failure);
    return !section->failure;
}

static bool check_size(const workload_t *workload, GError **error)
{
    double max_started = 0, waiting = 0;

    for (size_t i = 0; i < workload->floods->len; i++) {
        const struct flood *flood = &g_array_index(workload->floods, struct flood, i);
        double at_once = MIN((double)workload->cores / (double)flood->cores, (double)flood->at_once);
        max_started = MAX(max_started,
                          at_once * 2 * (double)workload->until / (double)(flood->shortest + flood->longest));
        waiting += at_once;
    }
    if (workload->floods->len == 0)
        return fail(error, ERROR_INPUT, "it has no [group NAME] section");
    if (max_started + waiting > MAX_JOBS)
        return fail(error, ERROR_INPUT, "it may make over %d jobs; give fewer nodes or days, or longer jobs",
                    MAX_JOBS);
    return true;
}

static bool read_sections(GKeyFile *file, workload_t *workload, struct share_rule *rule, GError **error)
{
    g_auto(GStrv) names = g_key_file_get_groups(file, NULL);
    struct section section = { .file = file, .name = "cluster" };

    read_cluster(&section, workload, rule);
    if (!end_section(&section, error))
        return false;
    for (char **name = names; *name; name++) {
        if (g_str_equal(*name, "cluster"))
            continue;
        if (!g_str_has_prefix(*name, GROUP_SECTION))
            return fail(error, ERROR_INPUT, "[%s] is neither [cluster] nor [group NAME]", *name);
        section.name = *name;
        read_group(&section, workload);
        if (!end_section(&section, error))
            return false;
        if (workload->floods->len > MAX_GROUPS)
            return fail(error, ERROR_INPUT, "it has over %d groups", MAX_GROUPS);
    }
    return check_size(workload, error);
}

workload_t *scenario_read(const char *text, struct share_rule *rule, GError **error)
{
    g_autoptr(GKeyFile) file = g_key_file_new();
    g_autoptr(workload_t) workload = workload_new(share_tree_new());
    g_autoptr(GError) failure = NULL;

    if (g_str_has_prefix(text, BYTE_ORDER_MARK))
        text += strlen(BYTE_ORDER_MARK);
    if (!g_key_file_load_from_data(file, text, -1, G_KEY_FILE_NONE, &failure)) {
        g_set_error(error, COREHOUR_ERROR, ERROR_INPUT,
                    "it is not a scenario (%.160s); to replay a log, put --file before it", failure->message);
        return NULL;
    }
    return read_sections(file, workload, rule, error) ? g_steal_pointer(&workload) : NULL;
}
