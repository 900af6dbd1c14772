#include "cli/simulation_page.h"

#include "base/embedded.h"
#include "model/shape.h"
#include "render/encode.h"
#include "render/web_page.h"

char *simulation_page(const table_t *table)
{
    g_autoptr(GString) state = g_string_new("{\"rows\":[");
    g_autoptr(json_t) notes = json_array();

    for (size_t i = 0; i < table_rows(table); i++) {
        if (i > 0)
            g_string_append_c(state, ',');
        encode_json_row(state, table, table_row(table, i), NULL);
    }
    for (size_t i = 0; i < table->notes->len; i++)
        json_array_append_new(notes, json_text(table->notes->pdata[i]));
    g_autofree char *listed = json_dumps(notes, JSON_COMPACT);
    g_string_append_printf(state, "],\"notes\":%s}", listed);
    return web_page(embedded_file("web/simulation.html"), embedded_file("web/simulation.js"), state->str, 0);
}
