#include "cli/simulation_page.h"

#include "model/shape.h"
#include "render/encode.h"
#include "render/web_page.h"

EMBED(simulation_body, "simulation.html");
EMBED(simulation_script, "simulation.js");

char *simulation_page(const table_t *table)
{
    g_autoptr(GString) state = g_string_new("{\"rows\":[");
    g_autoptr(json_t) notes = json_array();

    for (size_t i = 0; i < table_rows(table); i++)
        encode_json_row(g_string_append(state, i ? "," : ""), table, table_row(table, i), NULL);
    for (size_t i = 0; i < table->notes->len; i++)
        json_array_append_new(notes, json_text(table->notes->pdata[i]));
    g_autofree char *listed = json_dumps(notes, JSON_COMPACT);
    g_string_append_printf(state, "],\"notes\":%s}", listed);
    return web_page(simulation_body, simulation_script, state->str, 0);
}
