#include "features/billing/invoice_rows.h"

#include "features/billing/line_words.h"
#include "render/fields.h"
#include "store/attributes.h"

#define ATTRIBUTE_PREFIX "project."

/* What a row stands for. The first two are the choices of --by, in order. */
enum layout { BY_PROJECT, BY_USER, BY_LINE };

static const struct {
    const char *for_programs, *for_people;
} usual_fields[] = {
    [BY_PROJECT] = { "invoice,project,amount,due,currency,payer", "invoice,project,amount,due,currency" },
    [BY_USER] = { "invoice,project,user,full_name,amount,currency",
                  "invoice,project,user,full_name,amount,currency" },
    [BY_LINE] = { "invoice,project,resource,quantity,price,amount,currency,due,description",
                  "invoice,project,quantity,price,amount,due,currency" },
};

struct listing {
    const struct closing *month;
    GPtrArray *attributes; /* the names of those that are asked for */
    table_t *table;        /* with every field */
};

static void add_columns(const struct listing *listing, enum layout layout)
{
    table_t *table = listing->table;

    ADD_COLUMNS(table, { "invoice", COLUMN_TEXT }, { "project", COLUMN_TEXT }, { "month", COLUMN_TEXT },
                { "issued", COLUMN_TEXT }, { "currency", COLUMN_TEXT });
    for (size_t i = 0; i < listing->attributes->len; i++) {
        g_autofree char *name = g_strconcat(ATTRIBUTE_PREFIX, listing->attributes->pdata[i], NULL);
        table_add_column(table, (struct column){ name, COLUMN_TEXT });
    }
    ADD_COLUMNS(table, { "amount", COLUMN_MONEY }, { "credits", COLUMN_CREDITS });
    if (layout == BY_USER)
        ADD_COLUMNS(table, { "user", COLUMN_TEXT }, { "full_name", COLUMN_TEXT });
    else
        ADD_COLUMNS(table, { "due", COLUMN_MONEY }, { "payer", COLUMN_TEXT });
    if (layout == BY_LINE)
        ADD_COLUMNS(table, { "kind", COLUMN_TEXT }, { "resource", COLUMN_TEXT }, { "quantity", COLUMN_REAL },
                    { "price", COLUMN_PRICE }, { "description", COLUMN_TEXT }, { "adjusts", COLUMN_TEXT },
                    { "first_day", COLUMN_TEXT }, { "last_day", COLUMN_TEXT }, { "note", COLUMN_TEXT });
}

/* Adds a row of the fields that all layouts have, and then `rest`, which goes on from `amount`. */
static void add_row(const struct listing *listing, const struct invoice *invoice, int64_t section,
                    const struct value *rest)
{
    const struct closing *month = listing->month;
    const struct value head[] = { value_text(invoice->number ? invoice->number : "draft"),
                                  value_text(invoice->name), value_text(month->month),
                                  value_text(invoice->number ? month->made_on : NULL),
                                  value_text(month->currency) };
    g_autoptr(GArray) row = g_array_new(FALSE, FALSE, sizeof(struct value));

    g_array_append_vals(row, head, G_N_ELEMENTS(head));
    for (size_t i = 0; i < listing->attributes->len; i++) {
        const struct value value =
            value_text(invoice_attribute(invoice, section, listing->attributes->pdata[i]));
        g_array_append_val(row, value);
    }
    g_array_append_vals(row, rest, listing->table->columns->len - row->len);
    table_add_row(listing->table, &g_array_index(row, struct value, 0));
}

static void add_line_rows(const struct listing *listing, const struct invoice *invoice)
{
    for (size_t i = 0; i < invoice->lines->len; i++) {
        const struct invoice_line *line = invoice_line_at(invoice, i);
        g_autofree char *description = line_description(listing->month, invoice, line);
        const bool adjusts = line->kind != LINE_USAGE && line->part.kind == PART_RESOURCE;
        char first_day[DATE_SIZE], last_day[DATE_SIZE];

        date_write(line->first_day, first_day);
        date_write(line->last_day, last_day);
        add_row(listing, invoice, line->section,
                (const struct value[]){
                    value_integer(line->cents), value_integer(line->part.amount),
                    value_integer(line->due_cents), value_text(line->payer), value_text(line_kind_name(line)),
                    value_text(line_resource(line)), line_quantity(line), line_price(listing->month, line),
                    value_text(description), value_text(adjusts ? line->part.resource : NULL),
                    value_text(first_day), value_text(last_day), value_text(line->note) });
    }
}

static bool look_alike(const struct listing *listing, const struct invoice *invoice, int64_t section,
                       int64_t other)
{
    for (size_t i = 0; i < listing->attributes->len; i++) {
        const char *name = listing->attributes->pdata[i];
        if (!texts_are_same(invoice_attribute(invoice, section, name),
                            invoice_attribute(invoice, other, name)))
            return false;
    }
    return true;
}

/* An invoice has one row, or one for each value if an attribute that is shown changed in the month. */
static void add_total_rows(const struct listing *listing, const struct invoice *invoice)
{
    g_autofree bool *is_counted = g_new0(bool, invoice->lines->len);

    for (size_t first = 0; first < invoice->lines->len; first++) {
        const int64_t section = invoice_line_at(invoice, first)->section;
        struct invoice_total total = { 0 };
        if (is_counted[first])
            continue;
        for (size_t i = first; i < invoice->lines->len; i++) {
            if (look_alike(listing, invoice, section, invoice_line_at(invoice, i)->section)) {
                invoice_total_add(&total, invoice_line_at(invoice, i));
                is_counted[i] = true;
            }
        }
        add_row(listing, invoice, section,
                (const struct value[]){ value_integer(total.cents), value_integer(total.amount),
                                        value_integer(total.due_cents), value_text(invoice->payer) });
    }
}

/* Fees are nobody's, and have a row with no user so that the rows add up to the invoice. */
static void add_user_rows(const struct listing *listing, const struct invoice *invoice)
{
    struct invoice_total rest = invoice_total(invoice);

    for (size_t i = 0; i < invoice->users->len; i++) {
        const struct invoice_user *user = invoice_user_at(invoice, i);
        add_row(listing, invoice, 0,
                (const struct value[]){ value_integer(user->cents), value_integer(user->amount),
                                        value_text(user->user), value_text(user->full_name) });
        rest.cents -= user->cents;
        rest.amount -= user->amount;
    }
    if (rest.amount != 0 || rest.cents != 0)
        add_row(listing, invoice, 0,
                (const struct value[]){ value_integer(rest.cents), value_integer(rest.amount),
                                        value_unknown(), value_text("(fees)") });
}

static bool is_known_attribute(store_t *store, const GPtrArray *invoices, const char *name)
{
    g_autoptr(GPtrArray) present = attributes_names(store, OF_PROJECT);

    for (size_t i = 0; i < invoices->len; i++) {
        const struct invoice *invoice = invoices->pdata[i];
        for (size_t place = 0; place < invoice->attributes->len; place++)
            if (g_str_equal(invoice_attribute_at(invoice, place)->name, name))
                return true;
    }
    return g_ptr_array_find_with_equal_func(present, name, g_str_equal, NULL);
}

static bool has_prefix(const char *field)
{
    return g_ascii_strncasecmp(field, ATTRIBUTE_PREFIX, strlen(ATTRIBUTE_PREFIX)) == 0;
}

/* Appends an attribute's field to the list of fields, and notes that its column is needed. */
static void choose_attribute(const struct listing *listing, const char *spelling, GString *fields)
{
    char *name = attributes_plain_name(has_prefix(spelling) ? spelling + strlen(ATTRIBUTE_PREFIX) : spelling);

    g_string_append_printf(fields, "," ATTRIBUTE_PREFIX "%s", name);
    g_ptr_array_add(listing->attributes, name);
}

/* Returns the list of the fields to show, which the caller frees. */
static char *choose_fields(const params_t *params, const struct listing *listing, enum layout layout)
{
    const char *usual = params_has(params, "for-people") ? usual_fields[layout].for_people
                                                         : usual_fields[layout].for_programs;
    g_auto(GStrv) names = fields_split(params_text(params, "fields") ? params_text(params, "fields") : usual);
    g_auto(GStrv) attributes = params_list(params, "attr");
    GString *fields = g_string_new(NULL);

    for (char **name = names; *name; name++) {
        if (has_prefix(*name))
            choose_attribute(listing, *name, fields);
        else
            g_string_append_printf(fields, ",%s", *name);
    }
    for (char **name = attributes; *name; name++)
        choose_attribute(listing, *name, fields);
    /* A long description would push the figures after it out of their columns. */
    if (layout == BY_LINE && params_has(params, "for-people") && !params_text(params, "fields"))
        g_string_append(fields, ",description");
    return g_string_free(fields, FALSE);
}

static void add_total(const table_t *whole, table_t *result)
{
    g_autofree struct value *total = g_new0(struct value, result->columns->len);

    for (size_t column = 0; column < result->columns->len; column++) {
        const enum column_type type = table_column(result, column)->type;
        if (type == COLUMN_TEXT && column == 0)
            total[column] = value_text("total");
        if (type != COLUMN_MONEY && type != COLUMN_CREDITS)
            continue;
        total[column] = value_integer(0);
        for (size_t row = 0; row < table_rows(whole); row++)
            total[column].integer += table_cell(whole, row, table_column(result, column)->name).integer;
    }
    table_add_footer(result, total);
}

bool invoice_rows_fill(const struct request *request, const struct closing *month, const GPtrArray *invoices,
                       table_t *result, GError **error)
{
    static void (*const add_rows[])(const struct listing *listing, const struct invoice *invoice) = {
        [BY_PROJECT] = add_total_rows, [BY_USER] = add_user_rows, [BY_LINE] = add_line_rows
    };
    const enum layout layout = (enum layout)params_number(request->params, "by", BY_LINE);
    g_autoptr(GPtrArray) attributes = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(table_t) whole = table_new();
    const struct listing listing = { .month = month, .attributes = attributes, .table = whole };
    g_autofree char *fields = choose_fields(request->params, &listing, layout);

    if (layout == BY_USER && attributes->len > 0)
        return fail(error, ERROR_USAGE,
                    "--by user shows no attributes, since a user's sum may fall under several values");
    for (size_t i = 0; i < attributes->len; i++)
        if (!is_known_attribute(request->store, invoices, attributes->pdata[i]))
            return fail(error, ERROR_USAGE,
                        "no project has the attribute \"%s\"; `corehour project list` shows those that exist",
                        (const char *)attributes->pdata[i]);
    add_columns(&listing, layout);
    for (size_t i = 0; i < invoices->len; i++)
        add_rows[layout](&listing, invoices->pdata[i]);
    if (!fields_pick(whole, fields, false, result, error))
        return false;
    if (params_has(request->params, "for-people") && table_rows(whole) > 1)
        add_total(whole, result);
    return true;
}
