/* Holds the sorter of long listings to a plain sort, whether it works in memory or in files. */
#include "render/sorted_rows.h"

#define BLOCKS 3000
#define KEYS 200

/* Block `number` has this key, or none if it is -1. It has 1 + number % 3 rows. */
static int keys[BLOCKS];

static table_t *sort_blocks(struct row_order order, bool as_text, GError **error)
{
    g_autoptr(table_t) table = table_new();

    table_add_columns(table,
                      (const struct column[]){ { "block", COLUMN_COUNT }, { "key", COLUMN_TEXT }, { 0 } });
    g_autoptr(sorted_rows_t) rows = sorted_rows_new(table, order);
    for (int number = 0; number < BLOCKS; number++) {
        g_autofree char *text = keys[number] < 0 ? NULL : g_strdup_printf("n%d", keys[number]);
        if (!sorted_rows_begin(rows, as_text || !text ? value_text(text) : value_real(keys[number] / 8.0)))
            continue;
        for (int row = 0; row <= number % 3; row++)
            sorted_rows_add(rows, (const struct value[]){ value_integer(number), value_text(text) });
    }
    return sorted_rows_finish(rows, error) ? g_steal_pointer(&table) : NULL;
}

static void check_order(struct row_order order, bool as_text)
{
    g_autoptr(table_t) table = sort_blocks(order, as_text, NULL);
    int64_t blocks = 0;
    size_t next = 0;

    for (int rank = 0; rank <= KEYS; rank++) {
        int key = order.is_downwards ? KEYS - 1 - rank : rank;
        g_autofree char *text = rank == KEYS ? NULL : g_strdup_printf("n%d", key);
        for (int number = 0; number < BLOCKS && blocks < order.top; number++) {
            if (keys[number] != (text ? key : -1))
                continue;
            blocks++;
            for (int row = 0; row <= number % 3; row++, next++) {
                g_assert_cmpint(table_row(table, next)[0].integer, ==, number);
                g_assert_cmpstr(text_of_value(table_row(table, next)[1]), ==, text);
            }
        }
    }
    g_assert_cmpuint(table_rows(table), ==, next);
}

static void test_orders(void)
{
    /* The least memory makes so many files that they are merged on the way. */
    static const size_t memories[] = { 600, 30000, SIZE_MAX };
    static const int64_t tops[] = { 1, 7, 400, BLOCKS - 1, INT64_MAX };

    for (size_t i = 0; i < G_N_ELEMENTS(memories); i++) {
        for (size_t j = 0; j < G_N_ELEMENTS(tops); j++) {
            check_order((struct row_order){ true, tops[j], memories[i] }, j % 2 == 0);
            check_order((struct row_order){ false, tops[j], memories[i] }, j % 2 == 1);
        }
    }
}

static void test_without_files(void)
{
    g_autoptr(GError) error = NULL;

    g_setenv("TMPDIR", "/nonexistent", TRUE);
    check_order((struct row_order){ true, 10, 30000 }, false);
    g_assert_null(sort_blocks((struct row_order){ true, INT64_MAX, 30000 }, false, &error));
    g_assert_true(g_str_has_prefix(error->message, "cannot sort in /nonexistent: No such file"));
}

int main(int argc, char **argv)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);

    g_test_init(&argc, &argv, NULL);
    for (size_t i = 0; i < BLOCKS; i++)
        keys[i] = i % 10 == 3 ? -1 : g_rand_int_range(random, 0, KEYS);
    g_test_add_func("/sorted_rows/orders", test_orders);
    g_test_add_func("/sorted_rows/the top ones need no file", test_without_files);
    return g_test_run();
}
