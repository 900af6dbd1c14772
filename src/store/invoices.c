#include "store/invoices.h"

#include "db/deferred.h"
#include "db/sql.h"

static const char *const invoice_columns[] = { "id",      "month",       "project",    "number",
                                               "name",    "description", "payer_name", "is_postpaid",
                                               "opening", "invoiced",    "deposited",  "charged",
                                               "lapsed",  "closing",     NULL };
static const struct bulk invoices_table = { .table = "invoices", .columns = invoice_columns };

static const char *const line_columns[] = { "invoice",  "place",      "section",   "kind",
                                            "part",     "payer_name", "note",      "first_day",
                                            "last_day", "cents",      "due_cents", NULL };
static const struct bulk lines_table = { .table = "invoice_lines", .columns = line_columns };

static const char *const user_columns[] = {
    "invoice", "place", "user", "full_name", "amount", "cents", NULL
};
static const struct bulk users_table = { .table = "invoice_users", .columns = user_columns };

static const char *const attribute_columns[] = { "invoice", "section", "name", "value", NULL };
static const struct bulk attributes_table = { .table = "invoice_attributes", .columns = attribute_columns };

static void save_details(store_t *store, int64_t id, const struct invoice *invoice)
{
    g_autoptr(GString) part = g_string_new(NULL);

    for (size_t i = 0; i < invoice->lines->len; i++) {
        const struct invoice_line *line = invoice_line_at(invoice, i);
        charge_part_pack(g_string_truncate(part, 0), &line->part, 1);
        deferred_add(store, &lines_table, id, (int64_t)i, line->section, line->kind, bytes_of(part),
                     line->payer, line->note, line->first_day, line->last_day, line->cents, line->due_cents);
    }
    for (size_t i = 0; i < invoice->users->len; i++) {
        const struct invoice_user *user = invoice_user_at(invoice, i);
        deferred_add(store, &users_table, id, (int64_t)i, user->user, user->full_name, user->amount,
                     user->cents);
    }
    for (size_t i = 0; i < invoice->attributes->len; i++) {
        const struct invoice_attribute *attribute = invoice_attribute_at(invoice, i);
        deferred_add(store, &attributes_table, id, attribute->section, attribute->name, attribute->value);
    }
}

void invoices_save(store_t *store, const char *month, const GPtrArray *invoices)
{
    deferred_write(store, &invoices_table);
    int64_t id = sql_number(store, "SELECT coalesce(max(id), 0) FROM invoices");

    for (size_t i = 0; i < invoices->len; i++) {
        const struct invoice *invoice = invoices->pdata[i];
        const struct month_balance *balance = &invoice->balance;
        id++;
        deferred_add(store, &invoices_table, id, month, invoice->project, invoice->number, invoice->name,
                     invoice->description, invoice->payer, invoice->is_postpaid, balance->opening,
                     balance->invoiced, balance->deposited, balance->charged, balance->lapsed,
                     balance->closing);
        save_details(store, id, invoice);
    }
}

/* The invoices that are being read. One month's have ids that follow each other. */
struct shelf {
    GPtrArray *invoices;
    int64_t first_id, last_id;
};

static void read_heads(store_t *store, const char *month, const char *project, struct shelf *shelf)
{
    sql_t *rows = sql_start(store,
                            "SELECT id, project, number, name, description, payer_name, is_postpaid, opening,"
                            " invoiced, deposited, charged, lapsed, closing FROM invoices"
                            " WHERE month = $1 AND project = coalesce($2, project) ORDER BY id",
                            month, project);

    while (sql_row(store, rows)) {
        struct invoice *invoice = invoices_add(shelf->invoices);
        shelf->last_id = sql_integer(rows, 0);
        if (shelf->invoices->len == 1)
            shelf->first_id = shelf->last_id;
        invoice->project = sql_text(store, rows, 1);
        invoice->number = sql_text(store, rows, 2);
        invoice->name = sql_text(store, rows, 3);
        invoice->description = sql_text(store, rows, 4);
        invoice->payer = sql_text(store, rows, 5);
        invoice->is_postpaid = sql_integer(rows, 6) != 0;
        invoice->balance = (struct month_balance){ .opening = sql_integer(rows, 7),
                                                   .invoiced = sql_integer(rows, 8),
                                                   .deposited = sql_integer(rows, 9),
                                                   .charged = sql_integer(rows, 10),
                                                   .lapsed = sql_integer(rows, 11),
                                                   .closing = sql_integer(rows, 12) };
    }
}

/* Returns the invoice whose id is in the row's first column. */
static struct invoice *invoice_of(const struct shelf *shelf, sql_t *row)
{
    return shelf->invoices->pdata[sql_integer(row, 0) - shelf->first_id];
}

static void read_lines(store_t *store, const struct shelf *shelf)
{
    sql_t *rows =
        sql_start(store,
                  "SELECT invoice, section, kind, part, payer_name, note, first_day, last_day, cents,"
                  " due_cents FROM invoice_lines WHERE invoice BETWEEN $1 AND $2 ORDER BY invoice, place",
                  shelf->first_id, shelf->last_id);

    while (sql_row(store, rows)) {
        struct invoice_line line = { .section = sql_integer(rows, 1),
                                     .kind = (unsigned)sql_integer(rows, 2) % LINE_KINDS,
                                     .payer = sql_text(store, rows, 4),
                                     .note = sql_text(store, rows, 5),
                                     .first_day = sql_integer(rows, 6),
                                     .last_day = sql_integer(rows, 7),
                                     .cents = sql_integer(rows, 8),
                                     .due_cents = sql_integer(rows, 9) };
        if (!charge_part_unpack(sql_bytes(rows, 3), &line.part))
            sql_note_damage(store);
        g_array_append_val(invoice_of(shelf, rows)->lines, line);
    }
}

static void read_users(store_t *store, const struct shelf *shelf)
{
    sql_t *rows = sql_start(store,
                            "SELECT invoice, \"user\", full_name, amount, cents FROM invoice_users"
                            " WHERE invoice BETWEEN $1 AND $2 ORDER BY invoice, place",
                            shelf->first_id, shelf->last_id);

    while (sql_row(store, rows)) {
        const struct invoice_user user = { .user = sql_text(store, rows, 1),
                                           .full_name = sql_text(store, rows, 2),
                                           .amount = sql_integer(rows, 3),
                                           .cents = sql_integer(rows, 4) };
        g_array_append_val(invoice_of(shelf, rows)->users, user);
    }
}

static void read_attributes(store_t *store, const struct shelf *shelf)
{
    sql_t *rows = sql_start(store,
                            "SELECT invoice, section, name, value FROM invoice_attributes"
                            " WHERE invoice BETWEEN $1 AND $2 ORDER BY invoice, section, name",
                            shelf->first_id, shelf->last_id);

    while (sql_row(store, rows)) {
        const struct invoice_attribute attribute = { .section = sql_integer(rows, 1),
                                                     .name = sql_text(store, rows, 2),
                                                     .value = sql_text(store, rows, 3) };
        if (attribute.name && attribute.value)
            g_array_append_val(invoice_of(shelf, rows)->attributes, attribute);
    }
}

GPtrArray *invoices_read(store_t *store, const char *month, const char *project)
{
    struct shelf shelf = { .invoices = invoices_new() };

    deferred_write(store, NULL);
    read_heads(store, month, project, &shelf);
    if (shelf.invoices->len == 0)
        return shelf.invoices;
    if (shelf.last_id - shelf.first_id + 1 != shelf.invoices->len) {
        sql_note_damage(store);
        return shelf.invoices;
    }
    read_lines(store, &shelf);
    read_users(store, &shelf);
    read_attributes(store, &shelf);
    return shelf.invoices;
}
