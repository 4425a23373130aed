#include "store/fields.h"

#include <math.h>
#include <string.h>

Fields fields_writing(void)
{
    return (Fields){json_object()};
}

char *fields_finish(Fields *fields)
{
    return json_dumps(fields->object, JSON_COMPACT);
}

Fields fields_reading(const char *text, size_t size)
{
    json_t *object = json_loadb(text, size, 0, NULL);
    return (Fields){object, true, !json_is_object(object)};
}

void fields_clear(Fields *fields)
{
    json_decref(g_steal_pointer(&fields->object));
}

void fields_require(Fields *fields, bool condition)
{
    fields->failed |= fields->reading && !condition;
}

/* Stores the value and gives NULL; or gives the stored one, if there is one and it has this type.
 */
static json_t *exchange(Fields *fields, const char *name, json_t *value, json_type type)
{
    bool listed = json_is_array(fields->object);
    if (!fields->reading && listed)
        json_array_append_new(fields->object, value ? value : json_null());
    else if (!fields->reading)
        json_object_set_new_nocheck(fields->object, name, value ? value : json_null());
    if (!fields->reading)
        return NULL;
    json_t *stored = listed ? json_array_get(fields->object, fields->position++)
                            : json_object_get(fields->object, name);
    if (!stored || json_is_null(stored))
        return NULL;
    bool fits = json_typeof(stored) == type || (type == JSON_REAL && json_is_integer(stored)) ||
                (type == JSON_TRUE && (json_is_false(stored) || json_is_integer(stored)));
    fields_require(fields, fits);
    return fits ? stored : NULL;
}

#define EXCHANGE(value, type) exchange(fields, name, fields->reading ? NULL : (value), type)

static gint64 integer(Fields *fields, const char *name, gint64 value, gint64 least, gint64 most)
{
    const json_t *stored = EXCHANGE(json_integer(value), JSON_INTEGER);
    value = stored ? json_integer_value(stored) : value;
    fields_require(fields, value >= least && value <= most);
    return CLAMP(value, least, most);
}

void field_int(Fields *fields, const char *name, int *value)
{
    *value = (int)integer(fields, name, *value, G_MININT, G_MAXINT);
}

void field_count(Fields *fields, const char *name, guint *value)
{
    *value = (guint)integer(fields, name, *value, 0, G_MAXUINT);
}

void field_int64(Fields *fields, const char *name, gint64 *value)
{
    *value = integer(fields, name, *value, G_MININT64, G_MAXINT64);
}

void field_bits(Fields *fields, const char *name, guint64 *value)
{
    field_int64(fields, name, (gint64 *)value);
}

void field_flag(Fields *fields, const char *name, bool *value)
{
    const json_t *stored = EXCHANGE(json_boolean(*value), JSON_TRUE);
    if (stored)
        *value = json_is_true(stored) || json_integer_value(stored) != 0;
}

void field_real(Fields *fields, const char *name, double *value)
{
    const json_t *stored = EXCHANGE(json_real(*value), JSON_REAL);
    if (stored)
        *value = json_number_value(stored);
}

void field_text(Fields *fields, const char *name, char **value)
{
    g_autofree char *valid = !fields->reading && *value ? g_utf8_make_valid(*value, -1) : NULL;
    const json_t *stored = EXCHANGE(json_string(valid), JSON_STRING);
    if (stored) {
        g_free(*value);
        *value = g_utf8_make_valid(json_string_value(stored), -1);
    }
}

void field_reals(Fields *fields, const char *name, double *values, guint count)
{
    while (!fields->reading && count > 0 && isnan(values[count - 1]))
        count--;
    Fields list = {field_list(fields, name, 0).array, fields->reading};
    for (guint i = 0; i < count; i++) {
        values[i] = fields->reading ? NAN : values[i];
        FIELD(&list, "", values[i]);
    }
    fields->failed |= list.failed;
}

/* One a line. */
void field_doubts(Fields *fields, const char *name, Doubts **value)
{
    g_auto(GStrv) lines = doubts_save(*value);
    g_autofree char *text = g_strjoinv("\n", lines);
    FIELD(fields, name, text);
    g_auto(GStrv) stored = g_strsplit(fields->reading ? text : "", "\n", -1);
    for (char **line = stored; *line; line++)
        doubts_load(*value, *line);
}

FieldList field_list(Fields *fields, const char *name, guint count)
{
    json_t *fresh = fields->reading ? NULL : json_array();
    json_t *stored = exchange(fields, name, fresh, JSON_ARRAY);
    return (FieldList){{.reading = fields->reading},
                       G_MAXUINT,
                       fresh ? count : (guint)json_array_size(stored),
                       fields,
                       fresh ? fresh : stored};
}

bool field_list_next(FieldList *list)
{
    list->owner->failed |= list->item.failed;
    if (list->owner->failed || ++list->index >= list->count)
        return false;
    if (!list->item.reading)
        json_array_append_new(list->array, json_object());
    list->item = (Fields){json_array_get(list->array, list->index), list->item.reading};
    return true;
}

void *fields_element(const Fields *fields, GArray *array, guint index)
{
    size_t size = g_array_get_element_size(array);
    if (fields->reading)
        memset(g_array_set_size(array, index + 1)->data + index * size, 0, size);
    return array->data + index * size;
}
