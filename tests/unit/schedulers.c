/* What every row in the list of schedulers must keep to, and what is said of one that lacks a part. */
#include "schedulers/list.h"
#include "schedulers/log_formats.h"

static void test_rows_are_whole(void)
{
    for (size_t i = 0; schedulers[i]; i++) {
        const struct scheduler *scheduler = schedulers[i];
        const struct job_marks *marks = scheduler->marks;
        const struct priority_control *control = scheduler->control;

        g_assert_true(scheduler_find(scheduler->name) == scheduler);
        g_assert_nonnull(strstr(scheduler_names(), scheduler->name));
        g_assert_nonnull(scheduler->title);
        g_assert_true(scheduler->task_mark);
        g_assert_true(scheduler_kind_has_nodes(scheduler->kind));
        if (marks)
            g_assert_true(marks->task_mark && marks->job_of_cgroup && marks->id_variable);
        if (control)
            g_assert_true(control->levels && control->step && control->batch && control->handle &&
                          control->set && control->check);
        if (scheduler->step_command)
            g_assert_nonnull(scheduler->node_variable);
        for (const struct format *const *format = scheduler->formats; format && *format; format++)
            g_assert_true(format_named((*format)->name, NULL) == *format);
    }
}

static const char *name_for_kind(int64_t kind, int64_t is_torque)
{
    struct run run;

    run_init(&run);
    run.scheduler = kind;
    run.is_torque = is_torque;
    const struct scheduler *scheduler = scheduler_of_run(&run);
    return scheduler ? scheduler->name : NULL;
}

static void test_runs_name_their_scheduler(void)
{
    g_assert_cmpstr(name_for_kind(SCHEDULER_OLD_SLURM, UNKNOWN), ==, "slurm");
    g_assert_cmpstr(name_for_kind(SCHEDULER_PBS, UNKNOWN), ==, "pbs");
    g_assert_cmpstr(name_for_kind(SCHEDULER_PBS, 1), ==, "torque");
    g_assert_cmpstr(name_for_kind(SCHEDULER_LSF, UNKNOWN), ==, "lsf");
    g_assert_null(name_for_kind(SCHEDULER_SWF, UNKNOWN));
    g_assert_null(name_for_kind(SCHEDULER_NONE, UNKNOWN));
    g_assert_null(name_for_kind(UNKNOWN, UNKNOWN));
}

static void test_missing_part_is_named(void)
{
    const struct scheduler bare = { .name = "bare", .title = "Bare", .task_mark = '.' };

    for (enum scheduler_ability ability = CAN_DESCRIBE_JOBS; ability <= CAN_BE_PROBED; ability++) {
        g_autoptr(GError) error = NULL;
        g_assert_false(scheduler_require(&bare, ability, &error));
        g_assert_true(error_is(error, ERROR_USAGE));
        g_assert_true(g_str_has_suffix(error->message, " is not supported for Bare"));
        g_assert_true(scheduler_require(scheduler_find("slurm"), ability, NULL));
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/schedulers/rows-are-whole", test_rows_are_whole);
    g_test_add_func("/schedulers/runs-name-their-scheduler", test_runs_name_their_scheduler);
    g_test_add_func("/schedulers/missing-part-is-named", test_missing_part_is_named);
    return g_test_run();
}
