/* The table of `procs --list`. */
#include "base/text.h"
#include "features/procs/procs.h"
#include "features/procs/selection.h"

#include <string.h>
#include <sys/wait.h>

#define MAX_WAITING 4000000 /* processes that wait to be put in order */
#define FOR_PEOPLE "command,flags,user,host,tty,cpu_seconds,elapsed_seconds,start,status,job"

enum {
    PID,
    PARENT,
    UID,
    GID,
    TTY,
    FLAGS,
    START,
    END,
    ELAPSED,
    CPU,
    USER_CPU,
    SYSTEM_CPU,
    MINOR,
    MAJOR,
    VSIZE,
    STATUS,
    EXIT_CODE,
    SIGNAL,
    CANDIDATES,
    RECORD_FIELDS
};

const struct column proc_record_fields[RECORD_FIELDS + 1] = {
    { "pid", COLUMN_NUMBER, "the process id; version 2 of the file has none" },
    { "ppid", COLUMN_NUMBER, "its parent at its end" },
    { "uid", COLUMN_NUMBER, "the real user's number" },
    { "gid", COLUMN_NUMBER, "the real group's number" },
    { "tty", COLUMN_TEXT, "its terminal" },
    { "flags", COLUMN_TEXT,
      "S used privilege, F forked and ran no program, D dumped core, X killed by a signal" },
    { "start", COLUMN_TIME, "when it started, to within a second" },
    { "end", COLUMN_TIME, "when it ended, or was last seen" },
    { "elapsed_seconds", COLUMN_REAL, "from start to end" },
    { "cpu_seconds", COLUMN_REAL, "user and system CPU time of all its threads, but not of its children" },
    { "user_seconds", COLUMN_REAL, "CPU time in the program" },
    { "system_seconds", COLUMN_REAL, "CPU time in the kernel" },
    { "minor_faults", COLUMN_COUNT, "page faults that read nothing" },
    { "major_faults", COLUMN_COUNT, "page faults that read from a disk" },
    { "vsize_at_exit", COLUMN_BYTES,
      "the kernel's ac_mem: its virtual size as it ended; no peak, no average, and no measure of memory "
      "used" },
    { "status", COLUMN_TEXT, "ok, exit N, signal N, running, or lost if it went and left no record" },
    { "exit_code", COLUMN_NUMBER, "what it exited with" },
    { "signal", COLUMN_NUMBER, "the signal that ended it" },
    { "candidates", COLUMN_TEXT, "the jobs that an ambiguous one fits" },
};

struct entry {
    struct proc proc;
    int64_t uid, gid, block, place;
    struct sighting sighting;
};

struct listing {
    const struct request *request;
    table_t *result;
    GArray *fields;     /* of int: a dimension, or PROC_DIMENSIONS plus one of the above */
    GSequence *waiting; /* of struct entry */
    int64_t blocks, left;
    bool is_done;
    char tty[24], flags[8], status[24];
};

static const char *tty_of(struct listing *listing, int64_t device)
{
    int64_t major = device >> 8 & 0xff, minor = device & 0xff;

    if (major >= 136 && major <= 143)
        g_snprintf(listing->tty, sizeof listing->tty, "pts/%d", (int)((major - 136) * 256 + minor));
    else if (major == 4)
        g_snprintf(listing->tty, sizeof listing->tty, minor < 64 ? "tty%d" : "ttyS%d",
                   (int)(minor < 64 ? minor : minor - 64));
    else
        g_snprintf(listing->tty, sizeof listing->tty, "%d:%d", (int)major, (int)minor);
    return device > 0 ? listing->tty : NULL;
}

static const char *flags_of(struct listing *listing, int64_t flags)
{
    g_snprintf(listing->flags, sizeof listing->flags, "%s%s%s%s", flags & PROC_PRIVILEGED ? "S" : "",
               flags & PROC_FORKED ? "F" : "", flags & PROC_DUMPED_CORE ? "D" : "",
               flags & PROC_KILLED ? "X" : "");
    return *listing->flags ? listing->flags : NULL;
}

static bool has_status(const struct proc *proc)
{
    return !(proc->flags & (PROC_RUNNING | PROC_LOST)) && is_known(proc->wait_status);
}

static const char *status_of(struct listing *listing, const struct proc *proc)
{
    int status = (int)(proc->wait_status & 0xffff);

    if (!has_status(proc))
        return proc->flags & PROC_RUNNING ? "running" : "lost";
    g_snprintf(listing->status, sizeof listing->status, proc->kills ? "signal %d" : "exit %d",
               proc->kills ? WTERMSIG(status) : WEXITSTATUS(status));
    return proc->failures ? listing->status : "ok";
}

static struct value value_of(struct listing *listing, int field, const struct entry *entry)
{
    const struct proc *proc = &entry->proc;
    int which = field - PROC_DIMENSIONS, status = (int)(proc->wait_status & 0xffff);

    if (field < PROC_DIMENSIONS)
        return value_text(entry->sighting.labels[field]);
    if (proc_record_fields[which].type == COLUMN_TEXT)
        return value_text(which == TTY      ? tty_of(listing, proc->tty)
                          : which == FLAGS  ? flags_of(listing, proc->flags)
                          : which == STATUS ? status_of(listing, proc)
                                            : entry->sighting.candidates);
    const int64_t figures[RECORD_FIELDS] = {
        [PID] = proc->pid,
        [PARENT] = proc->parent,
        [UID] = entry->uid,
        [GID] = entry->gid,
        [START] = proc->start,
        [END] = proc_end(proc),
        [ELAPSED] = proc->elapsed,
        [CPU] = (proc->user_cpu + proc->system_cpu),
        [USER_CPU] = proc->user_cpu,
        [SYSTEM_CPU] = proc->system_cpu,
        [MINOR] = proc->minor_faults,
        [MAJOR] = proc->major_faults,
        [VSIZE] = has_status(proc) ? quantity_times(proc->vsize_kib, KIB) : UNKNOWN,
        [EXIT_CODE] = has_status(proc) && !proc->kills ? WEXITSTATUS(status) : UNKNOWN,
        [SIGNAL] = has_status(proc) && proc->kills ? WTERMSIG(status) : UNKNOWN,
    };
    return proc_record_fields[which].type == COLUMN_REAL ? value_real((double)figures[which] / TICKS)
                                                         : value_quantity(figures[which]);
}

/* Those that ended in one second stand as in their file, backwards. */
static int compare_entries(const void *first, const void *second, G_GNUC_UNUSED void *data)
{
    const struct entry *a = first, *b = second;
    int64_t order = proc_end(&b->proc) - proc_end(&a->proc);

    if (order == 0)
        order = text_compare_naturally(&a->sighting.labels[BY_HOST], &b->sighting.labels[BY_HOST]);
    if (order == 0)
        order = a->block != b->block ? a->block - b->block : b->place - a->place;
    return (order > 0) - (order < 0);
}

static void add_entry(const proc_list_t *list, const struct proc *proc, struct sighting *sighting, void *data)
{
    struct listing *listing = data;
    struct entry *entry = g_new(struct entry, 1);

    *entry = (struct entry){ *proc,           kind_of(list, proc)->uid, kind_of(list, proc)->gid,
                             listing->blocks, proc - proc_at(list, 0),  *sighting };
    g_sequence_insert_sorted(listing->waiting, entry, compare_entries, NULL);
    if (g_sequence_get_length(listing->waiting) > listing->left)
        g_sequence_remove(g_sequence_iter_prev(g_sequence_get_end_iter(listing->waiting)));
}

static void show_those_after(int64_t last_end, void *data)
{
    struct listing *listing = data;
    struct value row[PROC_DIMENSIONS + RECORD_FIELDS];

    listing->blocks++;
    while (!g_sequence_is_empty(listing->waiting)) {
        GSequenceIter *first = g_sequence_get_begin_iter(listing->waiting);
        const struct entry *entry = g_sequence_get(first);
        if (proc_end(&entry->proc) <= last_end)
            break;
        for (size_t i = 0; i < listing->fields->len; i++)
            row[i] = value_of(listing, g_array_index(listing->fields, int, i), entry);
        table_add_row(listing->result, row);
        g_sequence_remove(first);
        listing->is_done = --listing->left == 0;
    }
    if (g_sequence_get_length(listing->waiting) > MAX_WAITING)
        store_fail(listing->request->store, "over 4,000,000 processes would have to be put in order at once; "
                                            "give --top, --host, --user or a shorter window");
}

static void add_field(struct listing *listing, int field)
{
    struct column column =
        field < PROC_DIMENSIONS ? proc_dimensions[field] : proc_record_fields[field - PROC_DIMENSIONS];

    for (size_t i = 0; i < listing->fields->len; i++)
        if (g_array_index(listing->fields, int, i) == field)
            return;
    g_array_append_val(listing->fields, field);
    table_add_column(listing->result, column);
}

static bool choose_fields(struct listing *listing, const params_t *params, GError **error)
{
    const char *chosen = params_get(params, "fields");
    g_auto(GStrv) names = text_split_list(chosen                             ? chosen
                                          : params_has(params, "for-people") ? FOR_PEOPLE
                                                                             : "");

    for (char **name = names; *name; name++) {
        int64_t dimension = column_place(proc_dimensions, *name),
                own = column_place(proc_record_fields, *name);
        if (is_known(dimension) || is_known(own))
            add_field(listing, (int)(is_known(own) ? PROC_DIMENSIONS + own : dimension));
        else if (**name)
            return fail(error, ERROR_USAGE, "--list has no field \"%s\"; --help-fields lists them", *name);
    }
    for (int field = listing->fields->len ? INT_MAX : 0; field < PROC_DIMENSIONS + RECORD_FIELDS; field++)
        add_field(listing, field);
    return true;
}

static bool shows_jobs(const GArray *fields)
{
    for (size_t i = 0; i < fields->len; i++) {
        int field = g_array_index(fields, int, i);
        if ((field >= BY_JOB && field < PROC_DIMENSIONS) || field == PROC_DIMENSIONS + CANDIDATES)
            return true;
    }
    return false;
}

bool procs_list(const struct request *request, int64_t top, table_t *result, GError **error)
{
    g_autoptr(GArray) fields = g_array_new(FALSE, FALSE, sizeof(int));
    g_autoptr(GSequence) waiting = g_sequence_new(g_free);
    struct listing listing = { request, result, fields, waiting, .left = top };

    if (!choose_fields(&listing, request->params, error))
        return false;
    g_autoptr(proc_selection_t) selection = proc_selection_new(request, PERIOD_NONE, error);
    if (!selection)
        return false;
    const struct proc_visitor visitor = { add_entry, show_those_after, &listing, shows_jobs(fields),
                                          true,      &listing.is_done, true };
    proc_selection_read(selection, &visitor, result);
    if (!store_check(request->store, error))
        return false;
    show_those_after(UNKNOWN, &listing);
    if (listing.left == top && params_has(request->params, "for-people"))
        table_add_note(result, "no process matches");
    return true;
}
