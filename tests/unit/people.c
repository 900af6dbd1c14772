#include "base/users.h"
#include "logs/csv.h"
#include "store/attributes.h"

/* Returns the date as the number 20260315, or 0 if it is refused. */
static int date_in(const char *cell)
{
    struct date date;

    return csv_date(cell, &date, NULL) ? date.year * 10000 + date.month * 100 + date.day : 0;
}

static void test_dates(void)
{
    static const char *const good[] = {
        "2026-03-15",
        "2026/3/15",
        "15.03.2026",
        "15. 3. 2026",
        "3/15/2026",
        "15/3/2026",
        "15-Mar-2026",
        "March 15, 2026",
        "2026-Mar-15",
        "15 MARCH 2026",
        "3/15/2026 12:00:00 AM",
        "2026-03-15 00:00:00",
        "2026-03-15T00:00:00Z",
    };
    static const char *const bad[] = { "3/4/2026",
                                       "03-04-2026",
                                       "15/3/26",
                                       "46096",
                                       "2026-02-30",
                                       "today",
                                       "30d",
                                       "Ma 2026",
                                       "3/2026",
                                       "",
                                       "2026-03-15 to 2026-04-01" };

    for (size_t i = 0; i < G_N_ELEMENTS(good); i++)
        g_assert_cmpint(date_in(good[i]), ==, 20260315);
    for (size_t i = 0; i < G_N_ELEMENTS(bad); i++)
        g_assert_cmpint(date_in(bad[i]), ==, 0);
    g_assert_cmpint(date_in("03.04.2026"), ==, 20260403);
    g_assert_cmpint(date_in("4/4/2026"), ==, 20260404);
    g_assert_cmpint(date_in("2026-03"), ==, 20260301);
    g_assert_cmpint(date_in("Mar 2026"), ==, 20260301);
    g_assert_cmpint(date_in("2026"), ==, 20260101);
}

static void assert_text(char *found, const char *wanted)
{
    g_assert_cmpstr(found, ==, wanted);
    g_free(found);
}

static void test_attribute_names(void)
{
    assert_text(attributes_plain_name(" Cost  Centre (new): "), "cost_centre_new");
    assert_text(attributes_plain_name("FAKULTA\xcc\x88T"), "fakult\xc3\xa4t");
    assert_text(attributes_plain_name("a.b,c=d%"), "a_b_c_d");
    assert_text(attributes_plain_name("#\xff"), "");
}

static void test_full_names(void)
{
    assert_text(full_name_in_gecos("Ann Lee,Room 4,555 1234,,ann@example.org"), "Ann Lee");
    assert_text(full_name_in_gecos("Lee, Ann"), "Lee, Ann");
    assert_text(full_name_in_gecos("Ann Lee, Room 4, 555 1234"), "Ann Lee");
    assert_text(full_name_in_gecos("Ann Lee <ann@example.org>"), "Ann Lee");
    assert_text(full_name_in_gecos("Ann Lee, ann@example.org"), "Ann Lee");
    assert_text(full_name_in_gecos("ann@example.org"), NULL);
    assert_text(full_name_in_gecos(",,,"), NULL);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/people/dates", test_dates);
    g_test_add_func("/people/attribute-names", test_attribute_names);
    g_test_add_func("/people/full-names", test_full_names);
    return g_test_run();
}
