/* The notice `waste`: once a week, each user's dearest groups of like jobs that asked for too much. */
#include "base/period.h"
#include "base/text.h"
#include "features/notices/finders.h"
#include "features/projects/visibility.h"
#include "features/report/report_call.h"
#include "features/report/savings.h"
#include "features/report/script_lines.h"
#include "features/report/workflow_jobs.h"
#include "store/runs.h"

#include <inttypes.h>

/* The week's last records have this long to come in. */
#define SETTLING_TIME (6 * HOUR)

#define DEFAULT_MIN_CREDITS (100 * CREDIT)
#define MOST_GROUPS 3

/* Users are judged a few at a time, so that a large site's week need not fit in memory. */
#define RUNS_AT_ONCE 50000

struct week_of_user {
    int64_t runs, cost;
};

struct digest {
    const struct request *request;
    zone_t *zone;
    struct period week;
    int64_t min_credits;
    GHashTable *users; /* struct week_of_user, by name */
    const node_use_t *nodes;
    found_t *found;
};

static struct span span_of_week(const struct digest *digest)
{
    return (struct span){ digest->week.since, digest->week.until };
}

static void count_run(const struct stored_run *stored, void *data)
{
    const struct digest *digest = data;
    const struct run *run = &stored->run;

    if (!run->user || !run_has_ended(run))
        return;
    struct week_of_user *week = g_hash_table_lookup(digest->users, run->user);
    if (!week) {
        week = g_new0(struct week_of_user, 1);
        g_hash_table_insert(digest->users, g_strdup(run->user), week);
    }
    const int64_t cost = is_known(run->cost) ? run->cost : run_core_time(run);
    week->runs++;
    week->cost = MIN(week->cost + CLAMP(cost, 0, LARGEST_AMOUNT), LARGEST_AMOUNT);
}

static void append_line(GString *text, const char *indent, const char *line)
{
    g_string_append(text, indent);
    text_append_printable(text, line, "");
    g_string_append_c(text, '\n');
}

static void append_cost(GString *text, const struct saving *saving)
{
    g_string_append_printf(text, "In that week, %" PRId64 " job%s cost ", saving->jobs, plural(saving->jobs));
    append_amount(text, saving->cost);
    g_string_append(text, " credits.");
    if (saving_is_known(saving) && saving->saved > 0) {
        g_string_append(text, " At the same run times, these changes would have saved ");
        append_amount(text, saving->saved);
        g_string_append_c(text, '.');
    } else if (saving->may_get_whole_nodes) {
        g_string_append(text, " Asking for less helps only if the partition shares its nodes, and the script"
                              " does not ask for whole ones.");
    }
    g_string_append_c(text, '\n');
}

static void append_group(GString *text, const struct saving *saving)
{
    const struct job_group *group = saving->group;
    const struct job *job = group->like.largest;
    g_autofree char *title = g_strdup_printf(
        "%s, such as job %s on %s:", group->workflow ? group->workflow : "No name", job->id, job->cluster);
    g_auto(GStrv) lines = g_strsplit(saving->request.lines ? saving->request.lines : "", "\n", -1);

    append_line(text, text->len > 0 ? "\n* " : "* ", title);
    for (size_t i = 0; i < group->advice->len; i++)
        append_line(text, "  ", ((const struct advice *)group->advice->pdata[i])->text);
    if (*lines)
        g_string_append(text, "  In its script, ask for:\n");
    for (char **line = lines; *line; line++)
        append_line(text, "      ", *line);
    g_string_append(text, "  ");
    append_cost(text, saving);
}

static const struct saving *saving_at(const GArray *savings, size_t index)
{
    return &g_array_index(savings, struct saving, index);
}

static const char *user_of(const struct saving *saving)
{
    return saving->group->like.largest->user;
}

/* Orders by user, and puts each one's worst first. */
static int compare_savings(const void *first, const void *second)
{
    const struct saving *a = first, *b = second;
    const int order = strcmp(user_of(a), user_of(b));

    return order ? order : compare_integers(b->weight, a->weight);
}

/* The savings are those of one user, the worst first. */
static void tell_user(const struct digest *digest, const struct saving *savings, size_t count)
{
    g_autoptr(GString) groups = g_string_new(NULL);
    g_autoptr(GString) total_text = g_string_new(NULL);
    char first_day[DATE_SIZE], last_day[DATE_SIZE];
    int64_t total = 0;
    bool is_guessed = false;

    for (size_t i = 0; i < MIN(count, MOST_GROUPS) && savings[i].weight >= digest->min_credits; i++) {
        append_group(groups, &savings[i]);
        total += MAX(savings[i].saved, 0);
        is_guessed = is_guessed || !saving_is_known(&savings[i]);
    }
    if (groups->len == 0)
        return;
    if (total > 0 && !is_guessed)
        append_amount(total_text, total);
    date_write(zone_day(digest->zone, digest->week.since), first_day);
    date_write(zone_day(digest->zone, digest->week.until - 1), last_day);
    const struct notice notice = {
        .name = { .kind = NOTICE_WASTE, .user = user_of(savings), .key = digest->week.label },
        .text = "waste",
        .facts = FACTS({ "first_day", first_day }, { "last_day", last_day }, { "saving", total_text->str },
                       { "groups", g_strchomp(groups->str) }),
        .page = "jobs?user={user}",
        .expires = digest->week.until + 7 * DAY + SETTLING_TIME,
    };
    found_add(digest->found, &notice);
}

/* Returns arrays of groups (struct job_group), one for each user, which borrow the jobs. */
static GPtrArray *group_by_user(const struct digest *digest, const GPtrArray *jobs)
{
    const struct endpoint records = report_endpoint(digest->request);
    g_autoptr(GHashTable) by_user =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref);
    GPtrArray *of_users = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    GHashTableIter users;
    void *own;

    for (size_t i = 0; i < jobs->len; i++) {
        char *user = job_at(jobs, i)->user;
        if (!user)
            continue;
        if (!g_hash_table_contains(by_user, user))
            g_hash_table_insert(by_user, user, g_ptr_array_new());
        g_ptr_array_add(g_hash_table_lookup(by_user, user), jobs->pdata[i]);
    }
    g_hash_table_iter_init(&users, by_user);
    while (g_hash_table_iter_next(&users, NULL, &own)) {
        GPtrArray *groups = job_groups_of(own);
        job_groups_fit_gpus(groups, &records, NULL);
        g_ptr_array_add(of_users, groups);
    }
    return of_users;
}

static void tell_users(const struct digest *digest, const GPtrArray *jobs)
{
    g_autoptr(GPtrArray) of_users = group_by_user(digest, jobs);
    g_autoptr(GPtrArray) all = g_ptr_array_new();

    for (size_t i = 0; i < of_users->len; i++) {
        const GPtrArray *groups = of_users->pdata[i];
        for (size_t k = 0; k < groups->len; k++)
            g_ptr_array_add(all, groups->pdata[k]);
    }
    g_autoptr(GArray) savings = savings_of(digest->request->store, all, span_of_week(digest), digest->nodes);
    g_array_sort(savings, compare_savings);
    for (size_t first = 0, end = 0; first < savings->len; first = end) {
        while (end < savings->len &&
               g_str_equal(user_of(saving_at(savings, end)), user_of(saving_at(savings, first))))
            end++;
        tell_user(digest, saving_at(savings, first), end - first);
    }
}

/* Jobs that ran on after the week are judged too, so that no advice leaves one of those short. */
static bool judge_users(const struct digest *digest, const char *users, GError **error)
{
    const struct endpoint records = report_endpoint(digest->request);
    g_autoptr(params_t) filters = params_new();
    g_autoptr(GPtrArray) jobs = job_list_new();
    g_autoptr(GPtrArray) notes = g_ptr_array_new_with_free_func(g_free);

    params_set(filters, "user", users);
    params_set_number(filters, "since", digest->week.since);
    if (!workflow_jobs_fetch(&records, filters, jobs, notes, error))
        return false;
    script_name_resources(jobs, digest->request->config);
    tell_users(digest, jobs);
    return true;
}

static void append_item(GString *list, const char *item)
{
    g_auto(GStrv) pieces = g_strsplit(item, ",", -1);
    g_autofree char *escaped = g_strjoinv("\\,", pieces);

    g_string_append_printf(list, "%s%s", list->len > 0 ? "," : "", escaped);
}

static bool judge_all(const struct digest *digest, GError **error)
{
    g_autoptr(GString) users = g_string_new(NULL);
    GHashTableIter each;
    void *user, *value;
    int64_t runs = 0;

    g_hash_table_iter_init(&each, digest->users);
    while (g_hash_table_iter_next(&each, &user, &value)) {
        const struct week_of_user *week = value;
        /* Nobody can save more than they have spent. */
        if (week->cost < digest->min_credits)
            continue;
        append_item(users, user);
        runs += week->runs;
        if (runs < RUNS_AT_ONCE)
            continue;
        if (!judge_users(digest, users->str, error))
            return false;
        g_string_truncate(users, 0);
        runs = 0;
    }
    return runs == 0 || judge_users(digest, users->str, error);
}

bool find_waste(const struct request *request, int64_t now, found_t *found, GError **error)
{
    g_autoptr(zone_t) zone = site_zone(request);
    g_autoptr(GHashTable) users = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    const int64_t this_week = period_around(PERIOD_WEEK, zone, now - SETTLING_TIME).since;
    const char *min_credits = notice_setting(request->config, NOTICE_WASTE, "min_credits");
    struct digest digest = { .request = request,
                             .zone = zone,
                             .week = period_around(PERIOD_WEEK, zone, this_week - 1),
                             .min_credits = DEFAULT_MIN_CREDITS,
                             .users = users,
                             .found = found };

    /* A pass queues all that it has found at once, so the week is judged only until that has happened. */
    if (outbox_has_key(request->store, NOTICE_WASTE, digest.week.label))
        return true;
    if (min_credits)
        parse_amount(min_credits, &digest.min_credits);
    digest.min_credits = MAX(digest.min_credits, 1);
    runs_read(request->store, &(struct run_query){ span_of_week(&digest), .job = UNKNOWN }, count_run,
              &digest);
    /* The week's records may be yet to come. */
    if (g_hash_table_size(users) == 0)
        return true;
    g_autoptr(node_use_t) nodes = node_use_read(request->store, span_of_week(&digest));
    digest.nodes = nodes;
    found_close(found, NOTICE_WASTE, digest.week.label);
    return judge_all(&digest, error);
}
