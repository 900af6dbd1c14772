#include "features/procs/listing.h"

#include "base/ordered_queue.h"
#include "base/text.h"
#include "features/procs/selection.h"
#include "render/fields.h"
#include "render/summary.h"

#include <sys/wait.h>

#define MAX_WAITING 4000000 /* processes that wait to be put in order */
#define MAX_IN_MEMORY 50000 /* of those */
#define FOR_PEOPLE "command,flags,user,host,tty,cpu_seconds,elapsed_seconds,start,status,job"

/* Linux's device numbers of terminals. */
#define FIRST_PTS_MAJOR 136
#define LAST_PTS_MAJOR 143
#define TTY_MAJOR 4
#define FIRST_SERIAL_MINOR 64

/* A field is a dimension, or one of these. From FIELDS on, it is an attribute. */
enum {
    PID = PROC_DIMENSIONS,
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
    FIELDS
};

static const struct column record_columns[FIELDS] = {
    [PID] = { "pid", COLUMN_NUMBER, "the process id; version 2 of the file has none" },
    [PARENT] = { "ppid", COLUMN_NUMBER, "its parent at its end" },
    [UID] = { "uid", COLUMN_NUMBER, "the real user's number" },
    [GID] = { "gid", COLUMN_NUMBER, "the real group's number" },
    [TTY] = { "tty", COLUMN_TEXT, "its terminal" },
    [FLAGS] = { "flags", COLUMN_TEXT,
                "S used privilege, F forked and ran no program, D dumped core, X killed by a signal" },
    [START] = { "start", COLUMN_TIME, "when it started, to within a second" },
    [END] = { "end", COLUMN_TIME, "when it ended, or was last seen" },
    [ELAPSED] = { "elapsed_seconds", COLUMN_REAL, "from start to end" },
    [CPU] = { "cpu_seconds", COLUMN_REAL,
              "user and system CPU time of all its threads, but not of its children" },
    [USER_CPU] = { "user_seconds", COLUMN_REAL, "CPU time in the program" },
    [SYSTEM_CPU] = { "system_seconds", COLUMN_REAL, "CPU time in the kernel" },
    [MINOR] = { "minor_faults", COLUMN_COUNT, "page faults that read nothing" },
    [MAJOR] = { "major_faults", COLUMN_COUNT, "page faults that read from a disk" },
    [VSIZE] = { "vsize_at_exit", COLUMN_BYTES,
                "the kernel's ac_mem: its virtual size as it ended; no peak, no average, and no measure of "
                "memory used" },
    [STATUS] = { "status", COLUMN_TEXT,
                 "ok, exit N, signal N, running, or lost if it went and left no record" },
    [EXIT_CODE] = { "exit_code", COLUMN_NUMBER, "what it exited with" },
    [SIGNAL] = { "signal", COLUMN_NUMBER, "the signal that ended it" },
    [CANDIDATES] = { "candidates", COLUMN_TEXT, "the jobs that an ambiguous one fits" },
};

/* A process that waits to be shown. */
struct entry {
    struct proc proc;
    int64_t uid, gid;
    int64_t block, index; /* where it was read */
    struct proc_labels labels;
};

struct listing {
    const struct request *request;
    const proc_selection_t *selection;
    table_t *result;
    const GArray *attributes; /* struct attribute_field */
    GArray *fields;           /* size_t */
    ordered_queue_t *waiting; /* struct entry, in the order in which they will be shown */
    int64_t blocks;           /* how many have been begun */
    int64_t left;             /* how many more rows --top allows */
    bool is_done;
    char tty[24], flags[8], status[24]; /* the texts of the row that is being made */
};

static struct column column_of(size_t field)
{
    return field < PROC_DIMENSIONS ? proc_dimensions[field] : record_columns[field];
}

static int64_t field_named(const char *name)
{
    for (size_t field = 0; field < FIELDS; field++)
        if (g_ascii_strcasecmp(column_of(field).name, name) == 0)
            return (int64_t)field;
    return UNKNOWN;
}

bool proc_listing_has_field(const char *name)
{
    return is_known(field_named(name));
}

void proc_listing_describe_fields(table_t *description)
{
    for (size_t field = PROC_DIMENSIONS; field < FIELDS; field++) {
        g_autofree char *help = g_strconcat("with --list: ", record_columns[field].help, NULL);
        ADD_ROW(description, value_text(record_columns[field].name), value_text(help));
    }
}

static const char *tty_of(struct listing *listing, int64_t device)
{
    int major = (int)(device >> 8 & 0xff), minor = (int)(device & 0xff);

    if (device <= 0)
        return NULL;
    if (major >= FIRST_PTS_MAJOR && major <= LAST_PTS_MAJOR)
        g_snprintf(listing->tty, sizeof listing->tty, "pts/%d", (major - FIRST_PTS_MAJOR) * 256 + minor);
    else if (major == TTY_MAJOR && minor < FIRST_SERIAL_MINOR)
        g_snprintf(listing->tty, sizeof listing->tty, "tty%d", minor);
    else if (major == TTY_MAJOR)
        g_snprintf(listing->tty, sizeof listing->tty, "ttyS%d", minor - FIRST_SERIAL_MINOR);
    else
        g_snprintf(listing->tty, sizeof listing->tty, "%d:%d", major, minor);
    return listing->tty;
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
    if (!proc->failures)
        return "ok";
    if (proc->kills)
        g_snprintf(listing->status, sizeof listing->status, "signal %d", WTERMSIG(status));
    else
        g_snprintf(listing->status, sizeof listing->status, "exit %d", WEXITSTATUS(status));
    return listing->status;
}

static struct value seconds(int64_t ticks)
{
    return value_real((double)ticks / TICKS);
}

static struct value value_of(struct listing *listing, size_t field, const struct entry *entry)
{
    const struct proc *proc = &entry->proc;
    int status = (int)(proc->wait_status & 0xffff);

    if (field >= FIELDS)
        return value_text(proc_selection_attribute(listing->selection,
                                                   attribute_field_at(listing->attributes, field - FIELDS),
                                                   &entry->labels, proc_end(proc)));
    switch (field) {
    case PID:
        return value_quantity(proc->pid);
    case PARENT:
        return value_quantity(proc->parent);
    case UID:
        return value_quantity(entry->uid);
    case GID:
        return value_quantity(entry->gid);
    case TTY:
        return value_text(tty_of(listing, proc->tty));
    case FLAGS:
        return value_text(flags_of(listing, proc->flags));
    case START:
        return value_quantity(proc->start);
    case END:
        return value_quantity(proc_end(proc));
    case ELAPSED:
        return seconds(proc->elapsed);
    case CPU:
        return seconds(proc->user_cpu + proc->system_cpu);
    case USER_CPU:
        return seconds(proc->user_cpu);
    case SYSTEM_CPU:
        return seconds(proc->system_cpu);
    case MINOR:
        return value_quantity(proc->minor_faults);
    case MAJOR:
        return value_quantity(proc->major_faults);
    case VSIZE:
        return value_quantity(has_status(proc) ? quantity_times(proc->vsize_kib, KIB) : UNKNOWN);
    case STATUS:
        return value_text(status_of(listing, proc));
    case EXIT_CODE:
        return value_quantity(has_status(proc) && !proc->kills ? WEXITSTATUS(status) : UNKNOWN);
    case SIGNAL:
        return value_quantity(has_status(proc) && proc->kills ? WTERMSIG(status) : UNKNOWN);
    case CANDIDATES:
        return value_text(entry->labels.candidates);
    default:
        return value_text(entry->labels.by[field]);
    }
}

/* Puts the last to end first. Those of one host and second stand as in their file, backwards. */
static int compare_entries(const void *first, const void *second)
{
    const struct entry *a = first, *b = second;
    int order = compare_integers(proc_end(&b->proc), proc_end(&a->proc));

    if (order == 0)
        order = text_compare_naturally(&a->labels.by[BY_HOST], &b->labels.by[BY_HOST]);
    if (order == 0)
        order = compare_integers(a->block, b->block);
    if (order == 0)
        order = compare_integers(b->index, a->index);
    return order;
}

static void add_entry(const proc_list_t *list, const struct proc *proc, struct proc_labels *labels,
                      void *data)
{
    struct listing *listing = data;

    if (!proc_selection_stretch(listing->selection, labels, proc_end(proc)).passes)
        return;
    const struct entry entry = {
        .proc = *proc,
        .uid = kind_of(list, proc)->uid,
        .gid = kind_of(list, proc)->gid,
        .block = listing->blocks,
        .index = proc - proc_at(list, 0),
        .labels = *labels,
    };
    ordered_queue_add(listing->waiting, &entry);
    ordered_queue_trim(listing->waiting, listing->left);
}

/* Shows the waiting processes that ended after the instant, since none that is still to be read can. */
static void show_those_after(int64_t last_end, void *data)
{
    struct listing *listing = data;
    g_autofree struct value *row = g_new(struct value, listing->fields->len);

    listing->blocks++;
    while (listing->left > 0 && store_goes_on(listing->request->store)) {
        const struct entry *entry = ordered_queue_first(listing->waiting);
        if (!entry || proc_end(&entry->proc) <= last_end)
            break;
        for (size_t i = 0; i < listing->fields->len; i++)
            row[i] = value_of(listing, g_array_index(listing->fields, size_t, i), entry);
        table_add_row(listing->result, row);
        ordered_queue_pop(listing->waiting);
        listing->left--;
        listing->is_done = listing->left == 0;
    }
    g_autoptr(GError) error = NULL;
    if (!ordered_queue_check(listing->waiting, &error))
        store_fail(listing->request->store, error->message);
    if (ordered_queue_length(listing->waiting) > MAX_WAITING)
        store_fail(listing->request->store,
                   "over 4,000,000 processes would have to be put in order at once; "
                   "give --host, --user, a shorter window, or a --top of 50,000 or less");
}

static bool choose_fields(const struct request *request, GArray *fields, GArray *attributes, GError **error)
{
    const params_t *params = request->params;
    const char *usual = params_has(params, "for-people") ? FOR_PEOPLE : NULL;
    g_auto(GStrv) names = fields_split(params_has(params, "fields") ? params_get(params, "fields") : usual);

    for (char **name = names; *name; name++) {
        struct attribute_field attribute;
        if (names_attribute(*name, NULL)) {
            if (!attribute_field_read(request, *name, &attribute, error))
                return false;
            fields_add_once(fields, FIELDS + attribute_fields_add_once(attributes, &attribute));
            continue;
        }
        int64_t field = field_named(*name);
        if (!is_known(field))
            return fail(error, ERROR_USAGE, "--list has no field \"%s\"; --help-fields lists them", *name);
        fields_add_once(fields, (size_t)field);
    }
    if (fields->len == 0)
        for (size_t field = 0; field < FIELDS; field++)
            g_array_append_val(fields, field);
    return true;
}

bool proc_listing_fill(const struct request *request, table_t *result, GError **error)
{
    g_autoptr(GArray) fields = g_array_new(FALSE, FALSE, sizeof(size_t));
    g_autoptr(GArray) attributes = g_array_new(FALSE, FALSE, sizeof(struct attribute_field));
    int64_t top;

    if (!summary_read_top(request->params, &top, error) || !choose_fields(request, fields, attributes, error))
        return false;
    g_autoptr(proc_selection_t) selection = proc_selection_new(request, PERIOD_NONE, NULL, error);
    if (!selection)
        return false;

    g_autoptr(ordered_queue_t) waiting =
        ordered_queue_new(sizeof(struct entry), compare_entries, MAX_IN_MEMORY);
    struct listing listing = {
        .request = request,
        .selection = selection,
        .result = result,
        .attributes = attributes,
        .fields = fields,
        .waiting = waiting,
        .left = top,
    };
    struct proc_visitor visitor = {
        .visit = add_entry,
        .begin_block = show_those_after,
        .data = &listing,
        .needs_commands = true,
        .needs_records = true,
        .is_done = &listing.is_done,
    };
    for (size_t i = 0; i < fields->len; i++) {
        size_t field = g_array_index(fields, size_t, i);
        const struct attribute_field *attribute =
            field >= FIELDS ? attribute_field_at(attributes, field - FIELDS) : NULL;
        table_add_column(result, attribute ? attribute->column : column_of(field));
        if ((field >= FIRST_JOB_DIMENSION && field < PROC_DIMENSIONS) || field == CANDIDATES ||
            (attribute && attribute->kind == OF_PROJECT))
            visitor.needs_jobs = true;
    }
    proc_selection_read(selection, &visitor, result);
    if (!store_check(request->store, error))
        return false;
    show_those_after(UNKNOWN, &listing);
    if (listing.left == top && params_has(request->params, "for-people"))
        table_add_note(result, "no process matches");
    return true;
}
