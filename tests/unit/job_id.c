#include "model/run.h"

static void check_reads(const char *text, enum job_id_dot dot, const char *expected, const char *step)
{
    struct job_id id;

    g_assert_true(job_id_parse(text, dot, &id));
    g_autofree char *written = job_id_text(&id, '_');
    g_assert_cmpstr(written, ==, expected);
    g_assert_cmpstr(id.step, ==, step);
}

static void test_forms_that_need_no_choice(void)
{
    for (enum job_id_dot dot = DOT_IS_STEP; dot <= DOT_IS_TASK; dot++) {
        check_reads("12", dot, "12", NULL);
        check_reads("12_3", dot, "12_3", NULL);
        check_reads("12+1", dot, "12+1", NULL);
        check_reads("12_3.0", dot, "12_3", "0");
        check_reads("12+1.batch", dot, "12+1", "batch");
        check_reads("12_[4-9:2,11%2]", dot, "12_[4-9:2,11%2]", NULL);
        check_reads("12[3]", dot, "12_3", NULL);
        check_reads("12[3].pbs-1.example.org", dot, "12_3", NULL);
        check_reads("12[3].server:15001", dot, "12_3", NULL);
        check_reads("12[].server", dot, "12", NULL);
        check_reads("12[4-9]", dot, "12_[4-9]", NULL);
    }
}

static void test_what_follows_a_dot(void)
{
    check_reads("12.3", DOT_IS_STEP, "12", "3");
    check_reads("12.batch", DOT_IS_STEP, "12", "batch");
    check_reads("12.3", DOT_IS_TASK, "12_3", NULL);
    check_reads("12.4-9:1", DOT_IS_TASK, "12_[4-9:1]", NULL);
    check_reads("12.server.example.org", DOT_IS_TASK, "12", NULL);
    check_reads("12.server:15001", DOT_IS_TASK, "12", NULL);
    check_reads("12.10.0.0.1", DOT_IS_TASK, "12", NULL);
}

static void test_broken_ids(void)
{
    const char *const broken[] = {
        NULL,     "",        "x",       "1x",       "-1",      "12 ",        "12[3",   "12]",
        "12[3]]", "12[3]x",  "12[3].",  "12[x]",    "12_",     "12+",        "12.",    "12_3_4",
        "12_[]",  "12_[4-9", "12_[4-]", "12_[9-4]", "12_[4%]", "12_[4-9].0", "12.a;b", "1234567890123456789",
    };
    struct job_id id;

    for (size_t i = 0; i < G_N_ELEMENTS(broken); i++) {
        g_assert_false(job_id_parse(broken[i], DOT_IS_STEP, &id));
        g_assert_false(job_id_parse(broken[i], DOT_IS_TASK, &id));
    }
    g_assert_false(job_id_parse("12.4-", DOT_IS_TASK, &id));
}

static void check_spells(const char *text, char task_mark, const char *expected)
{
    struct job_id id;

    g_assert_true(job_id_parse(text, DOT_IS_STEP, &id));
    g_autofree char *written = job_id_text(&id, task_mark);
    g_assert_cmpstr(written, ==, expected);
}

static void test_spellings(void)
{
    check_spells("12", '[', "12");
    check_spells("12_3", '[', "12[3]");
    check_spells("12_3", '.', "12.3");
    check_spells("12_[4-9]", '[', "12[4-9]");
    check_spells("12_[4-9]", '.', "12.4-9");
    check_spells("12+1", '[', "12+1");
}

static bool names(const char *text, const struct run *run)
{
    struct job_id id;

    g_assert_true(job_id_parse(text, DOT_IS_STEP, &id));
    return run_has_id(run, &id);
}

static void test_which_runs_an_id_names(void)
{
    const struct run task = { .job = 12, .task = 3, .raw_id = 15, .id_form = ID_ARRAY };
    const struct run waiting = {
        .job = 12, .task = 4, .raw_id = UNKNOWN, .id_form = ID_RANGE, .range = "4-9%2"
    };

    g_assert_true(names("12", &task));
    g_assert_true(names("15", &task));
    g_assert_true(names("12[3]", &task));
    g_assert_true(names("12_[1-5]", &task));
    g_assert_false(names("12_4", &task));
    g_assert_false(names("15_3", &task));
    g_assert_false(names("12_[4-9]", &task));

    g_assert_true(names("12_6", &waiting));
    g_assert_true(names("12_[4-9%2]", &waiting));
    g_assert_false(names("12_3", &waiting));
    g_assert_false(names("13_6", &waiting));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/job_id/forms_that_need_no_choice", test_forms_that_need_no_choice);
    g_test_add_func("/job_id/what_follows_a_dot", test_what_follows_a_dot);
    g_test_add_func("/job_id/broken_ids", test_broken_ids);
    g_test_add_func("/job_id/spellings", test_spellings);
    g_test_add_func("/job_id/which_runs_an_id_names", test_which_runs_an_id_names);
    return g_test_run();
}
