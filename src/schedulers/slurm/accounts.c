#include "schedulers/slurm/accounts.h"

#include "schedulers/slurm/settings.h"
#include "schedulers/slurm/squeue.h"
#include "schedulers/tool.h"

#include <string.h>
#include <unistd.h>

#define LONGEST_LIST 3000 /* a sacctmgr that was built without readline cuts a line at 4096 bytes */
#define LINES_PER_CALL 100
#define SECONDS_PER_CALL 600 /* a line can take seconds where Slurm renumbers a large tree, as 22.05 does */

/* Blanks, quotes, commas and = mean something to sacctmgr, which has no way to escape them. */
static bool takes_name(const char *name)
{
    return *name && *name != '-' && !name[strspn(name, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_.-@")];
}

#define ASSOCIATION_FORMAT                                                                                   \
    "format=Account,User,ParentName,Partition,QOS,Priority,GrpJobs,GrpJobsAccrue,GrpSubmitJobs,GrpTRES,"     \
    "GrpTRESMins,GrpTRESRunMins,GrpWall,MaxJobs,MaxJobsAccrue,MaxSubmitJobs,MaxTRES,MaxTRESMins,"            \
    "MaxTRESPerNode,MaxWall,MinPrioThreshold"
#define ASSOCIATION_CELLS 21
#define FIRST_LIMIT_CELL 4

/* A list of QOS such as +high only adds to those of the account. */
static bool only_adds(const char *list)
{
    g_auto(GStrv) items = g_strsplit(list, ",", -1);

    for (char **item = items; *item; item++)
        if (**item != '+')
            return false;
    return true;
}

/* The user has a row for each partition, and the limits of all are gathered. */
static void take_limits(struct association *association, char **cells)
{
    for (size_t i = FIRST_LIMIT_CELL; i < ASSOCIATION_CELLS; i++) {
        if (!*cells[i] || only_adds(cells[i]))
            continue;
        g_auto(GStrv) names = g_strsplit(ASSOCIATION_FORMAT, ",", -1);
        g_auto(GStrv) known = g_strsplit(association->limits ? association->limits : "", " ", -1);
        g_autofree char *limit = g_strconcat(names[i], "=", cells[i], NULL);
        g_autofree char *all = g_strjoin(" ", association->limits, limit, NULL);
        if (!g_strv_contains((const char *const *)known, limit))
            association->limits = g_intern_string(association->limits ? all : limit);
    }
}

static void take_association(account_tree_t *tree, char **cells)
{
    const char *account = cells[0], *user = cells[1], *parent = cells[2], *partition = cells[3];

    if (*user)
        take_limits(account_tree_associate(tree, account, user, *partition ? partition : NULL), cells);
    else
        account_tree_add_account(tree, account)->parent = *parent ? account_tree_key(parent) : NULL;
}

static void take_default(account_tree_t *tree, char **cells)
{
    account_tree_add_user(tree, cells[0])->default_account = account_tree_key(cells[1]);
}

static void take_user(account_tree_t *tree, char **cells)
{
    struct scheduler_user *user = account_tree_add_user(tree, cells[0]);
    g_auto(GStrv) coordinated = g_strsplit(cells[2], ",", -1);

    user->is_privileged = g_str_has_prefix(cells[1], "Operator") || g_str_has_prefix(cells[1], "Admin");
    for (char **account = coordinated; *account; account++)
        g_hash_table_add(user->coordinates, (void *)account_tree_key(*account));
}

static void take_name(account_tree_t *tree, char **cells)
{
    g_hash_table_add(tree->taken_names, (void *)account_tree_key(cells[0]));
}

static const struct listing {
    const char *entity, *format, *options[2];
    guint cells;
    bool is_by_cluster;
    void (*take)(account_tree_t *tree, char **cells);
} listings[] = {
    { "associations",
      ASSOCIATION_FORMAT,
      { "WOPLimits", "WithRawQOSLevel" },
      ASSOCIATION_CELLS,
      true,
      take_association },
    { "associations", "format=User,Account", { "OnlyDefaults" }, 2, true, take_default },
    { "users", "format=User,AdminLevel,Coordinators", { "WithCoord" }, 3, false, take_user },
    { "accounts", "format=Account", { NULL }, 1, false, take_name },
};

static bool read_listing(const struct listing *listing, const char *cluster, account_tree_t *tree,
                         GError **error)
{
    g_autofree char *where = listing->is_by_cluster ? g_strconcat("cluster=", cluster, NULL) : NULL;
    const char *argv[10] = {
        "sacctmgr", "--noheader", "--parsable2", "show", listing->entity, listing->format
    };
    size_t count = g_strv_length((char **)argv);

    for (size_t i = 0; i < G_N_ELEMENTS(listing->options) && listing->options[i]; i++)
        argv[count++] = listing->options[i];
    argv[count] = where;
    g_autofree char *answer = utc_tool_ask(argv, error);
    if (!answer)
        return false;
    for (char *rest = answer; rest;) {
        g_auto(GStrv) cells = g_strsplit(strsep(&rest, "\n"), "|", -1);
        /* A row with more cells has a name with a bar in it, which corehour would never change. */
        if (g_strv_length(cells) == listing->cells)
            listing->take(tree, cells);
    }
    return true;
}

static bool read_accounts(account_tree_t *tree, GError **error)
{
    g_autofree char *cluster = slurm_cluster_name(error);

    if (!cluster)
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(listings); i++)
        if (!read_listing(&listings[i], cluster, tree, error))
            return false;
    /* PrivateData shows an ordinary user only their own associations, without a word about the rest. */
    if (!account_tree_account(tree, ROOT_ACCOUNT) || (geteuid() != 0 && !account_tree_user(tree, "root")))
        return fail(error, ERROR_FAILED,
                    "sacctmgr does not show %s the accounts of %s; that takes AdminLevel=Operator in Slurm",
                    g_get_user_name(), cluster);
    return true;
}

static bool take_job(char **cells, void *tree, G_GNUC_UNUSED GError **error)
{
    struct association *association =
        account_tree_association(tree, cells[SQUEUE_FIRST_FIELD], cells[SQUEUE_FIRST_FIELD + 1]);

    if (association)
        association->has_jobs = true;
    return true;
}

static bool read_jobs(account_tree_t *tree, GError **error)
{
    const struct squeue_question question = { .fields = (const char *const[]){ "Account", "UserName", NULL },
                                              .is_for_site = true,
                                              .take = take_job,
                                              .data = tree };

    return slurm_squeue(&question, error);
}

/* Each name stands after a key and =, since sacctmgr takes a bare `set` or `where` for its own word. */
static void append_command(GString *script, const struct account_change *change, const char *names,
                           const char *cluster)
{
    const char *account = change->account;

    switch (change->action) {
    case ADD_ACCOUNT:
        g_string_append_printf(script, "add account names=%s parent=%s cluster=%s", names, change->parent,
                               cluster);
        break;
    case MOVE_ACCOUNT:
        g_string_append_printf(script, "modify account where names=%s cluster=%s set parent=%s", names,
                               cluster, change->parent);
        break;
    case ADD_MEMBER:
        g_string_append_printf(script, "add user names=%s account=%s cluster=%s", names, account, cluster);
        if (change->partitions)
            g_string_append_printf(script, " partitions=%s", change->partitions);
        break;
    case SET_DEFAULT:
        g_string_append_printf(script, "modify user where names=%s cluster=%s set defaultaccount=%s", names,
                               cluster, account);
        break;
    case REMOVE_COORDINATOR:
        g_string_append_printf(script, "delete coordinator names=%s account=%s", names, account);
        break;
    case REMOVE_MEMBER:
        g_string_append_printf(script, "delete user where names=%s account=%s cluster=%s", names, account,
                               cluster);
        break;
    case NO_ACTION:
        break;
    }
    g_string_append_c(script, '\n');
}

/* The names are interned, so their addresses can be compared. */
static bool can_join(const struct account_change *a, const struct account_change *b)
{
    if (a->action != b->action || a->action == MOVE_ACCOUNT)
        return false;
    return a->user ? a->account == b->account && a->partitions == b->partitions : a->parent == b->parent;
}

/* Appends the command for the change at `first` and those that can join it. Returns the next index. */
static size_t append_line(GString *script, const GArray *changes, size_t first, bool joins,
                          const char *cluster)
{
    const struct account_change *all = (const struct account_change *)changes->data;
    g_autoptr(GString) names = g_string_new(NULL);
    size_t next = first;

    do {
        g_string_append_printf(names, "%s%s", next > first ? "," : "",
                               all[next].user ? all[next].user : all[next].account);
        next++;
    } while (joins && next < changes->len && names->len < LONGEST_LIST && can_join(&all[first], &all[next]));
    append_command(script, &all[first], names->str, cluster);
    return next;
}

/* The first line that is no prompt or log line has the cause. Some causes are on standard output. */
static char *reason_of(const struct tool_result *result)
{
    g_autofree char *said = g_strconcat(result->err->str, "\n", result->out->str, NULL);

    for (char *rest = said; rest;) {
        const char *line = g_strstrip(strsep(&rest, "\n"));
        if (*line && !g_str_has_prefix(line, "sacctmgr:"))
            return g_strndup(line, 300);
    }
    return g_strndup(g_strdelimit(g_strstrip(said), "\n", ' '), 300);
}

/* sacctmgr commits each line of its input by itself, and goes on after one that fails. */
static bool run_script(const GString *script, GError **error)
{
    const struct tool_call call = { .argv = (const char *const[]){ "sacctmgr", "--immediate", NULL },
                                    .input = script,
                                    .is_for_site = true,
                                    .seconds = SECONDS_PER_CALL };
    g_auto(tool_result_t) result = { 0 };

    if (!tool_call(&call, &result, error))
        return false;
    if (result.status <= 0)
        return tool_succeeded(&result, error);
    if (strstr(result.err->str, "permission denied") || strstr(result.err->str, "Only admins/operators"))
        return fail(error, ERROR_FORBIDDEN,
                    "Slurm lets %s change no accounts; that takes AdminLevel=Operator", g_get_user_name());
    g_autofree char *reason = reason_of(&result);
    return fail(error, ERROR_REFUSED, "sacctmgr: %s", reason);
}

static bool change_accounts(const GArray *changes, bool joins, GError **error)
{
    g_autofree char *cluster = slurm_cluster_name(error);
    g_autoptr(GError) last_failure = NULL;

    if (!cluster)
        return false;
    for (size_t next = 0; next < changes->len && (!last_failure || error_is(last_failure, ERROR_REFUSED));) {
        g_autoptr(GString) script = g_string_new(NULL);
        GError *failure = NULL;
        for (size_t lines = 0; lines < LINES_PER_CALL && next < changes->len; lines++)
            next = append_line(script, changes, next, joins, cluster);
        if (!run_script(script, &failure)) {
            g_clear_error(&last_failure);
            last_failure = failure;
        }
    }
    if (!last_failure)
        return true;
    g_propagate_error(error, g_steal_pointer(&last_failure));
    return false;
}

const struct account_control slurm_account_control = {
    .takes_name = takes_name,
    .read = read_accounts,
    .read_jobs = read_jobs,
    .change = change_accounts,
};
