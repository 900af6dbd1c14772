#include "probe/target.h"

#include "base/host_name.h"
#include "model/job_id.h"
#include "probe/files.h"
#include "schedulers/list.h"

#include <string.h>

static const struct job_marks *marks_of(const char *name)
{
    const struct scheduler *scheduler = scheduler_find(name);

    return scheduler ? scheduler->marks : NULL;
}

bool target_knows_scheduler(const char *scheduler)
{
    return marks_of(scheduler) != NULL;
}

/* The first folder of the path that is a job's decides. `job_length` is set to where that folder ends. */
static struct job_key key_in_path(const struct job_marks *marks, const char *path, size_t *job_length)
{
    for (const char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
        g_autofree char *parent = g_strndup(path, slash - path);
        g_autofree char *name = g_strndup(slash + 1, strcspn(slash + 1, "/"));
        struct job_key key = marks->job_of_cgroup(parent, name);
        *job_length = strlen(parent) + 1 + strlen(name);
        if (names_a_job(key))
            return key;
    }
    return NO_JOB;
}

static struct job_key key_in_environment(const struct job_marks *marks, const char *environment)
{
    struct job_key key = job_key_parse(line_after(environment, marks->id_variable), marks->task_mark, NULL);

    if (marks->task_variable)
        key.task = line_number(environment, marks->task_variable);
    if (marks->task_zero_is_none && key.task == 0)
        key.task = UNKNOWN;
    return key;
}

static struct job_key key_in_title(const struct job_marks *marks, const char *title)
{
    if (!marks->step_title)
        return NO_JOB;
    return job_key_parse(line_after(title, marks->step_title), marks->task_mark, NULL);
}

/* A path that climbs out of our cgroup namespace is on another node of the same machine. */
static bool is_elsewhere(const char *path)
{
    return g_str_has_prefix(path, "/..");
}

static enum named_job compare(const struct target *target, const struct job_marks *marks,
                              struct job_key found)
{
    struct job_key wanted = job_key_parse(target->job_id, marks->task_mark, NULL);

    if (!is_known(found.number))
        return found.is_vague ? NAMES_SOME_JOB : NAMES_NO_JOB;
    if (found.has_ended || found.number != wanted.number)
        return NAMES_OTHER_JOB;
    if (found.is_vague)
        return NAMES_SOME_JOB;
    bool is_lone_task = marks->has_lone_task && !is_known(wanted.task) && found.task <= 1;
    return is_lone_task || wanted.task == found.task ? NAMES_TARGET : NAMES_OTHER_JOB;
}

enum named_job target_judge_cgroup(const struct target *target, const char *path, size_t *job_length)
{
    const struct job_marks *marks = marks_of(target->scheduler);
    enum named_job named = compare(target, marks, key_in_path(marks, path, job_length));

    return named != NAMES_NO_JOB && is_elsewhere(path) ? NAMES_OTHER_JOB : named;
}

enum named_job target_judge_environment(const struct target *target, const char *environment,
                                        enum named_job launcher)
{
    const struct job_marks *marks = marks_of(target->scheduler);
    g_autofree char *node = marks->node_variable ? line_text(environment, marks->node_variable) : NULL;

    if (node && target->node && strcmp(node, target->node) != 0)
        return NAMES_OTHER_JOB;
    /* Every component of a heterogeneous job has the first one's id in its environment. */
    if (launcher != NAMES_NO_JOB)
        return launcher;
    return compare(target, marks, key_in_environment(marks, environment));
}

enum named_job target_judge_title(const struct target *target, const char *title)
{
    const struct job_marks *marks = marks_of(target->scheduler);

    return compare(target, marks, key_in_title(marks, title));
}

struct job_key job_in_cgroup(const char *path)
{
    size_t length;

    if (is_elsewhere(path))
        return NO_JOB;
    for (size_t i = 0; schedulers[i]; i++) {
        const struct job_marks *marks = schedulers[i]->marks;
        struct job_key key = marks ? key_in_path(marks, path, &length) : NO_JOB;
        if (!marks || !names_a_job(key) || key.has_ended)
            continue;
        /* Task 1 may be an array's first task or a plain job. */
        if (marks->has_lone_task && key.task == 1)
            key.is_vague = true;
        key.scheduler = schedulers[i]->name;
        return key;
    }
    return NO_JOB;
}

struct job_key job_in_environment(const char *environment, const char *host)
{
    for (size_t i = 0; schedulers[i]; i++) {
        const struct job_marks *marks = schedulers[i]->marks;
        if (!marks || (marks->needs_task_variable && !line_after(environment, marks->task_variable)))
            continue;
        struct job_key key = key_in_environment(marks, environment);
        if (!is_known(key.number))
            continue;
        if (marks->node_variable) {
            g_autofree char *node = line_text(environment, marks->node_variable);
            g_autofree char *named = host_short_name(node ? node : ""), *own = host_short_name(host);
            key.is_vague = !g_str_equal(named, own);
        }
        key.scheduler = schedulers[i]->name;
        return key;
    }
    return NO_JOB;
}

struct job_key job_in_title(const char *title)
{
    for (size_t i = 0; schedulers[i]; i++) {
        struct job_key key = schedulers[i]->marks ? key_in_title(schedulers[i]->marks, title) : NO_JOB;
        key.scheduler = schedulers[i]->name;
        if (is_known(key.number))
            return key;
    }
    return NO_JOB;
}

char *job_key_text(struct job_key key)
{
    const struct job_marks *marks = marks_of(key.scheduler);

    return job_id_text(&(struct job_id){ .job = key.number, .task = key.task },
                       marks ? marks->task_mark : '[');
}

bool is_node_daemon_command(const char *command)
{
    for (size_t i = 0; schedulers[i]; i++) {
        const struct job_marks *marks = schedulers[i]->marks;
        if (marks && marks->node_daemons && g_strv_contains(marks->node_daemons, command))
            return true;
    }
    return false;
}

static const struct job_marks *marks_with_step_daemon(const char *command)
{
    for (size_t i = 0; schedulers[i]; i++)
        if (schedulers[i]->marks && g_strcmp0(schedulers[i]->marks->step_daemon, command) == 0)
            return schedulers[i]->marks;
    return NULL;
}

bool is_step_daemon_command(const char *command)
{
    return marks_with_step_daemon(command) != NULL;
}

bool has_step_title(const char *command)
{
    const struct job_marks *marks = marks_with_step_daemon(command);

    return marks && marks->step_title;
}
