/* Slurm's past, from slurmdbd: sacct has the runs that have ended, and sacctmgr the cluster's sizes. */
#include "schedulers/history_slurm.h"

#include "formats/slurm.h"

#include <inttypes.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

/* slurmdbd holds a whole answer in memory, so slices are kept to about this many rows. */
#define ROWS_PER_SLICE 20000
#define FIRST_SLICE HOUR
#define SHORTEST_SLICE MINUTE
#define LONGEST_SLICE DAY

#define OVERLAP (10 * MINUTE)
#define LATEST_RECORD (7 * DAY) /* how long after its end a record is still waited for */
#define IDS_PER_CALL 200

#define SEPARATOR_LENGTH 15
#define LINE_BREAK_MARK '\x1e'

/* The last is no free text, so that the line break after it ends the row. */
static const char columns[] =
    "JobID,JobIDRaw,User,Group,UID,GID,Account,WCKey,Partition,QOS,ExitCode,Submit,Eligible,Start,End,"
    "ElapsedRaw,Suspended,Timelimit,AllocCPUS,NNodes,NTasks,AllocTRES,ReqMem,TotalCPU,UserCPU,SystemCPU,"
    "MaxRSS,MaxVMSize,MaxPages,TRESUsageInTot,TRESUsageInMax,NodeList,Reservation,JobName,Comment,WorkDir,"
    "State";

/* With these, sacct picks by the time of the end, and so also lists jobs that were never eligible. */
#define ENDED_STATES "--state=BF,CA,CD,DL,F,NF,OOM,PR,RQ,RS,RV,TO"

char *slurm_secret_separator(void)
{
    static const char signs[] = "!#$&*+-/<>?@^~()";
    char *separator = g_strnfill(SEPARATOR_LENGTH, '\x1f');

    for (size_t i = 1; i < SEPARATOR_LENGTH; i++)
        separator[i] = signs[g_random_int_range(0, sizeof signs - 1)];
    return separator;
}

/* Leaves each row on one line, so that the reader has nothing to guess. Returns the number of rows. */
static size_t hide_line_breaks(char *text, const char *separator)
{
    size_t wanted = 0, found = 0, rows = 0;

    for (const char *column = columns; *column; column++)
        wanted += *column == ',';
    for (char *next = text; (next = strpbrk(next, "\x1f\n")); next++) {
        if (*next != '\n') {
            found += strncmp(next, separator, SEPARATOR_LENGTH) == 0;
        } else if (found >= wanted) {
            found = 0;
            rows++;
        } else if (found > 0) {
            *next = LINE_BREAK_MARK;
        }
    }
    return rows;
}

struct answer {
    size_t rows;
    int64_t latest_end;
    bool keeps_steps; /* of the run above */
    bool was_cut_off; /* sacct took too long */
    GStringChunk *texts;
};

static bool keeps_ended(struct run *record, void *data)
{
    struct answer *answer = data;

    record->trust = TRUST_COMPLETE;
    if (!record->step)
        answer->keeps_steps = record->state > STATE_SUSPENDED;
    if (!record->step)
        answer->latest_end = MAX(answer->latest_end, record->end);
    for (size_t i = 0; i < RUN_TEXTS; i++)
        if (record->texts[i] && strchr(record->texts[i], LINE_BREAK_MARK))
            record->texts[i] = g_strdelimit(g_string_chunk_insert(answer->texts, record->texts[i]),
                                            (const char[]){ LINE_BREAK_MARK, '\0' }, '\n');
    return answer->keeps_steps;
}

/* sacct's status is then errno, which may be 0. It also calls an obsolete line in slurm.conf an error. */
static bool blames_database(const char *complaints)
{
    static const char *const signs[] = { "database", "slurmdbd", "DBD_", "Too wide of a date range" };

    for (size_t i = 0; strstr(complaints, "error: ") && i < G_N_ELEMENTS(signs); i++)
        if (strstr(complaints, signs[i]))
            return true;
    return false;
}

static batch_t *ask_sacct(const struct history_request *request, const char *selection, struct span window,
                          struct answer *answer, GError **error)
{
    g_autofree char *separator = slurm_secret_separator();
    g_autofree char *delimiter = g_strconcat("--delimiter=", separator, NULL);
    g_autofree char *from = g_strdup_printf("--starttime=uts%" PRId64, window.from);
    g_autofree char *until = g_strdup_printf("--endtime=uts%" PRId64, window.until);
    const char *argv[] = { "sacct",    "--allusers", "--duplicates", "--local", "--parsable2", "--noconvert",
                           "--format", columns,      delimiter,      selection, from,          until,
                           NULL };
    g_auto(tool_result_t) result = { 0 };

    *answer = (struct answer){ .latest_end = UNKNOWN };
    if (!history_run(argv, &result, error)) {
        answer->was_cut_off = tool_exists("sacct");
        return NULL;
    }
    if (result.status == 0 && blames_database(result.err->str))
        result.status = 1;
    if (!tool_succeeded(&result, error))
        return NULL;
    answer->rows = hide_line_breaks(result.out->str, separator);
    g_autoptr(GStringChunk) texts = g_string_chunk_new(KIB);
    answer->texts = texts;
    g_autoptr(input_t) input = input_from_memory(result.out->str, result.out->len, error);
    const struct history_text text = { "sacct", "sacct", input, keeps_ended, answer };
    return input ? history_read(request, &text, error) : NULL;
}

static int64_t next_length(int64_t length, const struct answer *answer)
{
    if (answer->was_cut_off || answer->rows > ROWS_PER_SLICE)
        return MAX(length / 4, SHORTEST_SLICE);
    return answer->rows < ROWS_PER_SLICE / 2 ? MIN(length * 2, LONGEST_SLICE) : length;
}

static char *ask_setting(const char *name, GError **error)
{
    g_autofree char *settings = history_ask((const char *[]){ "scontrol", "show", "config", NULL }, error);
    g_autofree char *beginning = g_strconcat("\n", name, " ", NULL);
    const char *line = settings ? strstr(settings, beginning) : NULL;

    if (line) {
        const char *value = line + strlen(beginning);
        value += strspn(value, " =");
        return g_strndup(value, strcspn(value, "\n"));
    }
    if (settings)
        g_set_error(error, COREHOUR_ERROR, ERROR_FAILED, "`scontrol show config` gives no %s", name);
    return NULL;
}

/* slurm.conf hides jobs from squeue, and slurmdbd.conf from sacct. */
static bool ask_if_private(bool *is_private, GError **error)
{
    static const char *const askers[] = { "scontrol", "sacctmgr" };

    *is_private = false;
    for (size_t i = 0; i < G_N_ELEMENTS(askers) && !*is_private; i++) {
        g_autofree char *settings = history_ask((const char *[]){ askers[i], "show", "config", NULL }, error);
        if (!settings)
            return false;
        *is_private =
            g_regex_match_simple("^PrivateData .*jobs", settings, G_REGEX_MULTILINE | G_REGEX_RAW, 0);
    }
    return true;
}

/* Where jobs are private, Slurm shows an ordinary user their own without a word about the rest. */
static bool check_sees_all(GError **error)
{
    bool is_private = false;

    if (geteuid() != 0 && !ask_if_private(&is_private, error))
        return false;
    if (!is_private)
        return true;
    g_autofree char *own_uid = g_strdup_printf("(%u)", (unsigned)geteuid());
    g_autofree char *slurm_user = ask_setting("SlurmUser", NULL);
    if (slurm_user && g_str_has_suffix(slurm_user, own_uid))
        return true;
    g_autofree char *names = g_strconcat("names=", g_get_user_name(), NULL);
    g_autofree char *level = history_ask((const char *[]){ "sacctmgr", "--noheader", "--parsable2", "show",
                                                           "user", names, "format=AdminLevel", NULL },
                                         error);
    return level && (strstr(level, "Operator") || strstr(level, "Admin") ||
                     fail(error, ERROR_FAILED,
                          "Slurm hides other users' jobs from %s; `sacctmgr modify user %s set "
                          "AdminLevel=Operator` lets sync see them",
                          g_get_user_name(), g_get_user_name()));
}

/*
 * slurmctld queues its records while slurmdbd is away, and then sends them in order. So the bookmark follows
 * the latest end that has arrived rather than the clock, and whatever is still on its way lies beyond it.
 */
static bool read_history(const struct history_request *request, struct bookmark *bookmark, GError **error)
{
    const int64_t now = time(NULL);
    /* The clock has been put back. While it was ahead, the passes looked beyond the jobs that ended. */
    if (bookmark->until > now + MINUTE)
        bookmark->until = now - LATEST_RECORD;
    const int64_t first = MAX(MIN(bookmark->until, now) - OVERLAP, bookmark->since);
    struct answer answer;

    if (!check_sees_all(error))
        return false;
    for (int64_t from = first, length = FIRST_SLICE; from < now; length = next_length(length, &answer)) {
        struct span slice = { from, MIN(from + length, now) };
        g_autoptr(GError) failure = NULL;
        batch_t *batch = ask_sacct(request, ENDED_STATES, slice, &answer, &failure);
        if (!batch && answer.was_cut_off && slice.until - from > SHORTEST_SLICE)
            continue;
        if (!batch) {
            g_propagate_error(error, g_steal_pointer(&failure));
            return false;
        }
        int64_t settled = MIN(MAX(answer.latest_end, now - LATEST_RECORD), slice.until);
        bookmark->until = MAX(MIN(bookmark->until, now), settled);
        batch->progress = (double)(slice.until - first) / (double)(now - first);
        if (!request->deliver(batch, request->data, error))
            return false;
        from = slice.until;
    }
    return true;
}

static bool look_up(const struct history_request *request, const GArray *runs, GError **error)
{
    for (size_t next = 0; next < runs->len;) {
        g_autoptr(GString) ids = g_string_new("--jobs");
        struct span window = { time(NULL) - 1, time(NULL) };
        struct answer answer;
        for (size_t count = 0; count < IDS_PER_CALL && next < runs->len; count++) {
            const struct run *run = &g_array_index(runs, struct run, next++);
            g_string_append_printf(ids, "%c%" PRId64, count ? ',' : '=',
                                   is_known(run->raw_id) ? run->raw_id : run->job);
            window.from = MIN(window.from, run->start);
        }
        batch_t *batch = ask_sacct(request, ids->str, window, &answer, error);
        if (!batch || !request->deliver(batch, request->data, error))
            return false;
    }
    return true;
}

static char *cluster_name(GError **error)
{
    return ask_setting("ClusterName", error);
}

static int compare_capacities(const void *first, const void *second)
{
    const struct capacity *a = first, *b = second;

    return (a->since > b->since) - (a->since < b->since);
}

/* slurmdbd keeps an event for each size that the cluster has had, and sreport goes by the same. */
static bool read_capacity(G_GNUC_UNUSED const struct history_request *request, int64_t since,
                          GArray *capacities, GError **error)
{
    g_autofree char *name = cluster_name(error);
    if (!name)
        return false;
    g_autofree char *cluster = g_strconcat("clusters=", name, NULL);
    g_autofree char *start = g_strdup_printf("start=uts%" PRId64, since);
    const char *argv[] = { "sacctmgr", "--noheader", "--parsable2",       "show", "event", "event=cluster",
                           cluster,    start,        "format=Start,TRES", NULL };
    g_autofree char *events = history_ask(argv, error);
    if (!events)
        return false;
    g_auto(GStrv) lines = g_strsplit(events, "\n", -1);
    for (char **line = lines; *line; line++) {
        const char *rest = *line;
        int64_t began;
        struct tres tres;
        if (scan_count(&rest, &began) && scan_char(&rest, '|') && slurm_parse_tres(rest, MIB, &tres))
            g_array_append_vals(capacities, &(struct capacity){ began, tres.cores, tres.nodes, tres.gpus },
                                1);
    }
    g_array_sort(capacities, compare_capacities);
    return true;
}

const struct history_source slurm_history = {
    .name = "slurm",
    .marks_holds = true,
    .read_history = read_history,
    .read_queue = slurm_read_queue,
    .read_capacity = read_capacity,
    .set_hold = slurm_set_hold,
    .knob = &slurm_knob,
    .cluster_name = cluster_name,
    .look_up = look_up,
};
