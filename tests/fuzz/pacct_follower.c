/* Takes the input for an agent's cursor, and for the accounting file that it follows. No record may come
 * twice. */
#include "fuzz.h"

#include "agent/pacct_follower.h"

static void ignore(G_GNUC_UNUSED const char *format, ...)
{
}

static char *path_of(const char *name)
{
    return g_build_filename(scratch_folder(), name, NULL);
}

/* Reads on from the cursor, which it moves. Returns how many records it has read. */
static size_t read_on(GString *cursor, struct bytes content)
{
    static struct problems problems = { ignore };
    g_autofree char *own = path_of("own"), *followed = path_of("pacct");
    g_autoptr(proc_list_t) list = proc_list_new();
    pacct_follower_t *follower = pacct_follower_new(own, &problems);

    g_file_set_contents(followed, content.data, (gssize)content.length, NULL);
    pacct_follower_restore(follower, bytes_of(cursor));
    pacct_follower_follow(follower, followed);
    while (!pacct_follower_read(follower, 7, list))
        continue;
    pacct_follower_save(follower, g_string_truncate(cursor, 0));
    pacct_follower_free(follower);
    return list->procs->len;
}

static struct bytes sound_records;

int LLVMFuzzerInitialize(G_GNUC_UNUSED int *argc, G_GNUC_UNUSED char ***argv)
{
    static char *records;
    g_autoptr(GString) cursor = g_string_new(NULL);

    g_file_get_contents(TEST_DATA "/pacct-v3/pacct", &records, &sound_records.length, NULL);
    sound_records.data = records;
    read_on(cursor, (struct bytes){ records, sound_records.length / 2 });
    add_seed("cursor", cursor->str, cursor->len);
    add_seed("records", records, sound_records.length);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const struct bytes input = { size ? (const char *)data : "", size };
    g_autoptr(GString) cursor = g_string_new_len(input.data, (gssize)size);

    read_on(cursor, sound_records);
    g_assert_cmpuint(read_on(cursor, sound_records), ==, 0);
    read_on(cursor, input);
    g_assert_cmpuint(read_on(cursor, input), ==, 0);
    return 0;
}
