/* An accounting file through every kind of rotation: each record must be read once. */
#include "agent/pacct_follower.h"
#include "support/fake_node.h"

#include <fcntl.h>
#include <linux/acct.h>
#include <stdio.h>
#include <unistd.h>

#define MAX_RECORDS 100000

static struct problems problems;
static pacct_follower_t *follower;
static GString *cursor;
static int kernels_file = -1, written;
static uint8_t readings[MAX_RECORDS];

static void ignore(G_GNUC_UNUSED const char *format, ...)
{
}

static void shell(const char *command)
{
    int status;

    g_assert_true(g_spawn_sync(NULL, (char *[]){ "sh", "-ec", (char *)command, NULL }, NULL,
                               G_SPAWN_SEARCH_PATH, NULL, NULL, NULL, NULL, &status, NULL));
    g_assert_cmpint(status, ==, 0);
}

/* As accton does. The kernel then keeps to that file, whatever becomes of its name. */
static void switch_file(void)
{
    if (kernels_file >= 0)
        close(kernels_file);
    kernels_file = open("pacct", O_WRONLY | O_APPEND | O_CREAT, 0600);
}

static struct acct_v3 next_record(void)
{
    written++;
    return (struct acct_v3){ .ac_version = G_BYTE_ORDER == G_BIG_ENDIAN ? 0x83 : 3,
                             .ac_pid = written - 1,
                             .ac_btime = 1700000000 + written,
                             .ac_comm = "x" };
}

static void write_records(int count)
{
    while (count-- > 0) {
        struct acct_v3 record = next_record();
        g_assert_cmpint(write(kernels_file, &record, sizeof record), ==, sizeof record);
    }
}

static void restart_agent(void)
{
    g_clear_pointer(&follower, pacct_follower_free);
    follower = pacct_follower_new("own", &problems);
    pacct_follower_restore(follower, bytes_of(cursor));
    pacct_follower_follow(follower, "pacct");
}

static bool read_some(size_t most)
{
    g_autoptr(proc_list_t) list = proc_list_new();
    bool is_read = pacct_follower_read(follower, most, list);

    g_assert_cmpint(list->procs->len, <=, most);
    for (size_t i = 0; i < list->procs->len; i++)
        readings[proc_at(list, i)->pid]++;
    pacct_follower_save(follower, g_string_truncate(cursor, 0));
    return is_read;
}

static void read_all(void)
{
    /* A pass that was under way does not know of the latest files. */
    for (int passes = 0; passes < 2;)
        passes += read_some(7);
}

static void assert_read_once_from(int first)
{
    read_all();
    for (int i = 0; i < written; i++)
        if (readings[i] != (i >= first))
            g_error("record %d of %d was read %d times", i, written, readings[i]);
}

static void begin_folder(void)
{
    begin("");
    g_assert_cmpint(chdir(root), ==, 0);
    memset(readings, 0, sizeof readings);
    written = 0;
    problems_clear(&problems, TOPIC_RECORDS);
    g_string_truncate(cursor, 0);
    switch_file();
    restart_agent();
}

/* Half of a rotation, the other half, and whether the kernel writes to the old file between them. */
static const struct rotation {
    const char *first, *second;
    bool is_copied;
} rotations[] = {
    { "mv pacct pacct.$N", "true" },
    { "ln pacct pacct.$N; rm pacct; touch pacct", "gzip pacct.$N" },
    { "mv pacct pacct-$N", "gzip <pacct-$N >whole; head -c $(($(wc -c <whole) - 30)) whole >pacct-$N.gz" },
    { "mv pacct pacct.$N", "xz -0 pacct.$N; touch -d yesterday pacct.$N.xz" },
    { "cp pacct pacct.$N", "cp pacct pacct.$N; : >pacct", true },
    { "head -c 200 pacct >pacct.$N", "gzip <pacct >pacct.$N.gz; rm pacct.$N; : >pacct", true },
};

static void meddle(GRand *random)
{
    write_records(g_rand_int_range(random, 0, 30));
    if (g_rand_int_range(random, 0, 3) == 0)
        restart_agent();
    for (int reads = g_rand_int_range(random, 0, 3); reads > 0; reads--)
        read_some(g_rand_int_range(random, 1, 25));
}

static void test_random_rotations_in_mid_read(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(7);

    begin_folder();
    for (int turn = 1; turn <= 90; turn++) {
        const struct rotation *rotation = &rotations[g_rand_int_range(random, 0, G_N_ELEMENTS(rotations))];
        g_autofree char *number = g_strdup_printf("%d", turn);
        g_setenv("N", number, TRUE);
        meddle(random);
        shell(rotation->first);
        meddle(random);
        if (!rotation->is_copied)
            switch_file();
        shell(rotation->second);
    }
    assert_read_once_from(0);
    g_assert_null(problems.texts[TOPIC_RECORDS]);
}

static void test_a_file_that_is_moved_away_or_deleted_is_drained(void)
{
    begin_folder();
    for (int turn = 0; turn < 2; turn++) {
        read_all();
        write_records(3);
        shell(turn ? "rm pacct; touch pacct" : "mv pacct elsewhere; touch pacct");
        read_all();
        write_records(3);
        switch_file();
        write_records(3);
    }
    assert_read_once_from(0);
}

static void test_what_was_rotated_before_the_first_start_is_left(void)
{
    begin_folder();
    write_records(10);
    shell("mv pacct pacct.1; gzip pacct.1");
    switch_file();
    write_records(10);
    g_string_truncate(cursor, 0);
    restart_agent();
    read_all();
    shell("gunzip pacct.1.gz; mv pacct.1 pacct.2");
    restart_agent();
    assert_read_once_from(10);
}

static void test_a_partial_record_waits_for_its_rest(void)
{
    begin_folder();
    for (int turn = 0; turn < 2; turn++) {
        struct acct_v3 record = next_record();
        g_assert_cmpint(write(kernels_file, &record, 20), ==, 20);
        read_all();
        g_assert_cmpint(write(kernels_file, (char *)&record + 20, 44), ==, 44);
    }
    assert_read_once_from(0);
    g_assert_null(problems.texts[TOPIC_RECORDS]);
}

static void test_a_file_that_is_emptied_and_grows_to_the_same_size(void)
{
    begin_folder();
    write_records(10);
    read_all();
    shell("sleep 0.02; : >pacct");
    write_records(10);
    assert_read_once_from(0);
    g_assert_nonnull(strstr(problems.texts[TOPIC_RECORDS], "was emptied"));
}

static void test_a_power_cut_that_takes_the_files_end(void)
{
    for (int after = 2; after <= 20; after += 18) {
        begin_folder();
        write_records(10);
        read_all();
        shell("truncate -s 320 pacct");
        write_records(after);
        restart_agent();
        assert_read_once_from(0);
    }
}

static void test_what_is_no_record_is_passed_over(void)
{
    begin_folder();
    write_records(3);
    shell("head -c 128 /dev/zero >>pacct");
    write_records(3);
    assert_read_once_from(0);
    g_assert_nonnull(strstr(problems.texts[TOPIC_RECORDS], "no records"));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    problems.log = ignore;
    cursor = g_string_new(NULL);
    g_test_add_func("/pacct-follower/rotations", test_random_rotations_in_mid_read);
    g_test_add_func("/pacct-follower/moved", test_a_file_that_is_moved_away_or_deleted_is_drained);
    g_test_add_func("/pacct-follower/first", test_what_was_rotated_before_the_first_start_is_left);
    g_test_add_func("/pacct-follower/partial", test_a_partial_record_waits_for_its_rest);
    g_test_add_func("/pacct-follower/emptied", test_a_file_that_is_emptied_and_grows_to_the_same_size);
    g_test_add_func("/pacct-follower/power", test_a_power_cut_that_takes_the_files_end);
    g_test_add_func("/pacct-follower/damage", test_what_is_no_record_is_passed_over);
    int status = g_test_run();
    remove_tree(root);
    return status;
}
