#include "server/openapi.h"

#include "features/operations.h"
#include "server/answer.h"

#include <jansson.h>

/* What every operation refers to: the two ways to prove who is asking, and the form of a failure. */
static const char components[] =
    "{\"securitySchemes\": {"
    "   \"token\": {\"type\": \"http\", \"scheme\": \"bearer\"},"
    "   \"session\": {\"type\": \"apiKey\", \"in\": \"cookie\", \"name\": \"" SESSION_COOKIE "\"}},"
    " \"responses\": {\"error\": {"
    "   \"description\": \"400 or 422: wrong parameters or input. 401: no identity. 403: not allowed. "
    "409: refused by policy or funds. 500: failed. 503: too busy.\","
    "   \"content\": {\"application/json\": {"
    "     \"schema\": {\"type\": \"object\", \"properties\": {\"error\": {\"type\": \"string\"}}}}}}}}";

static const char *json_type_of(const struct parameter *parameter)
{
    if (!parameter->value_name)
        return "boolean";
    if (parameter->type == PARAMETER_COUNT)
        return "integer";
    if (parameter->type == PARAMETER_DECIMAL || parameter->type == PARAMETER_AMOUNT)
        return "number";
    return "string";
}

static json_t *parameter_schema(const struct parameter *parameter)
{
    g_autofree char *help = parameter_help(parameter);
    g_autofree char *description =
        parameter->value_name ? g_strdup_printf("%s: %s", parameter->value_name, help) : g_strdup(help);
    json_t *schema = json_pack("{s:s, s:s}", "type", json_type_of(parameter), "description", description);

    /* The standard format date-time would make a client refuse 2025-03 and now-1d. */
    if (parameter->type == PARAMETER_TIME || parameter->type == PARAMETER_END_TIME)
        json_object_set_new(schema, "format", json_string("time-expression"));
    if (parameter->type == PARAMETER_CHOICE) {
        json_t *choices = json_array();
        for (const char *const *choice = parameter->choices; *choice; choice++)
            json_array_append_new(choices, json_string(*choice));
        json_object_set_new(schema, "enum", choices);
    }
    return schema;
}

/* An operation that only reads takes its parameters in the query. */
static json_t *query_of(const GPtrArray *parameters)
{
    json_t *query = json_array();

    for (size_t i = 0; i < parameters->len; i++) {
        const struct parameter *parameter = parameters->pdata[i];
        json_array_append_new(query, json_pack("{s:s, s:s, s:b, s:o}", "name", parameter->name, "in", "query",
                                               "required", parameter->is_required, "schema",
                                               parameter_schema(parameter)));
    }
    return query;
}

/* One that writes takes them as a form. */
static json_t *form_of(const GPtrArray *parameters)
{
    json_t *properties = json_object();
    json_t *schema = json_pack("{s:s, s:o}", "type", "object", "properties", properties);
    json_t *required = json_array();

    for (size_t i = 0; i < parameters->len; i++) {
        const struct parameter *parameter = parameters->pdata[i];
        json_object_set_new(properties, parameter->name, parameter_schema(parameter));
        if (parameter->is_required)
            json_array_append_new(required, json_string(parameter->name));
    }
    /* OpenAPI 3.0 does not allow an empty list here. */
    if (json_array_size(required) > 0)
        json_object_set(schema, "required", required);
    json_decref(required);
    return json_pack("{s:{s:{s:o}}}", "content", "application/x-www-form-urlencoded", "schema", schema);
}

static json_t *row_schema(const struct operation *operation)
{
    g_autoptr(table_t) fields = table_new();
    json_t *properties = json_object();

    ADD_COLUMNS(fields, { "field", COLUMN_TEXT }, { "meaning", COLUMN_TEXT });
    if (operation->describe_fields)
        operation->describe_fields(fields);
    for (size_t i = 0; i < table_rows(fields); i++) {
        const struct value *row = table_row(fields, i);
        json_object_set_new(properties, row[0].text, json_pack("{s:s}", "description", row[1].text));
    }
    return json_pack("{s:s, s:o}", "type", "object", "properties", properties);
}

static json_t *responses_of(const struct operation *operation)
{
    json_t *as_json = json_pack("{s:{s:s, s:o}}", "schema", "type", "array", "items", row_schema(operation));
    json_t *as_csv = json_pack("{s:{s:s}}", "schema", "type", "string");
    json_t *success =
        json_pack("{s:s, s:{s:o, s:o}}", "description",
                  "An object for each row. Unknown is null. The header Corehour-Notes has any remarks.",
                  "content", "application/json", as_json, "text/csv", as_csv);

    return json_pack("{s:o, s:{s:s}}", "200", success, "default", "$ref", "#/components/responses/error");
}

static json_t *path_item_of(const struct operation *operation)
{
    g_autoptr(GPtrArray) parameters = answer_parameters(operation);
    json_t *method =
        json_pack("{s:s, s:s, s:s, s:b, s:o}", "operationId", operation->name, "summary", operation->summary,
                  "x-permission", permission_names[operation->permission], "x-auditors",
                  operation_is_for_auditors(operation), "responses", responses_of(operation));

    if (operation->transaction == READS) {
        json_object_set_new(method, "parameters", query_of(parameters));
        return json_pack("{s:o}", "get", method);
    }
    json_object_set_new(method, "requestBody", form_of(parameters));
    return json_pack("{s:o}", "post", method);
}

void openapi_write(GString *out)
{
    json_t *paths = json_object();

    for (const struct operation *const *operation = operations_all(); *operation; operation++) {
        g_autofree char *path = g_strconcat(API_PREFIX, (*operation)->name, NULL);
        json_object_set_new(paths, path, path_item_of(*operation));
    }
    json_t *info = json_pack("{s:s, s:s}", "title", "corehour", "version", COREHOUR_VERSION);
    json_t *security = json_pack("[{s:[]}, {s:[]}]", "token", "session");
    json_t *document = json_pack("{s:s, s:o, s:o, s:o, s:o}", "openapi", "3.0.3", "info", info, "paths",
                                 paths, "security", security, "components", json_loads(components, 0, NULL));
    g_autofree char *text = json_dumps(document, JSON_INDENT(1));

    g_string_append(out, text);
    json_decref(document);
}
