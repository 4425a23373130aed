/* A record with named fields, kept as a JSON object or as a row of the store (store/rows.h).
 *
 * As with wire/codec.h, it is laid out once, in a function that runs in either direction:
 *
 *     static void slice_lay_out(Fields *fields, Slice *slice)
 *     {
 *         FIELD(fields, "cost", slice->cost);
 *         fields_require(fields, slice->cost > 0);
 *     }
 *
 * A record that was stored as an array is read in the order of its fields.
 * A field that was not stored keeps the value that it has, so a record can gain fields. Failure is
 * sticky, and leaves a record that is safe to free. */
#pragma once

#include "host/doubts.h"

#include <jansson.h>
#include <stdbool.h>

typedef struct {
    json_t *object;
    bool reading, failed;
    guint position; /* of the next field in an array */
} Fields;

/* fields_finish gives what was written as JSON text, which the caller frees. */
Fields fields_writing(void);
char *fields_finish(Fields *fields);
Fields fields_reading(const char *text, size_t size);
void fields_clear(Fields *fields);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Fields, fields_clear)

void fields_require(Fields *fields, bool condition);

/* For a member of any type below. Text is owned, may be NULL, and is read as valid UTF-8. */
#define FIELD(fields, name, member)                                                                \
    _Generic((member), bool: field_flag, int: field_int, guint: field_count, gint64: field_int64,  \
             guint64: field_bits, double: field_real, char *: field_text, Doubts *: field_doubts)( \
        fields, name, &(member))

void field_flag(Fields *fields, const char *name, bool *value);
void field_int(Fields *fields, const char *name, int *value);
void field_count(Fields *fields, const char *name, guint *value);
void field_int64(Fields *fields, const char *name, gint64 *value);
void field_bits(Fields *fields, const char *name, guint64 *value);
/* What is not finite is stored as null, and so is read as the member's first value. */
void field_real(Fields *fields, const char *name, double *value);
void field_text(Fields *fields, const char *name, char **value);
/* Those at the end that are not numbers are left out. */
void field_reals(Fields *fields, const char *name, double *values, guint count);
void field_doubts(Fields *fields, const char *name, Doubts **value);

/* An enumeration from 0 to `last`, by its name. A name that is not known is read as `last`. */
#define FIELD_NAME(fields, name, member, name_of, last)                                            \
    do {                                                                                           \
        g_autofree char *text_ = (fields)->reading ? NULL : g_strdup(name_of(member));             \
        FIELD(fields, name, text_);                                                                \
        for ((member) = 0; (member) < (last) && g_strcmp0(text_, name_of(member)) != 0;)           \
            (member)++;                                                                            \
    } while (0)

/* Goes through a list of `count` records, or of as many as were stored:
 *
 *     for (FieldList list = field_list(fields, "cases", count); field_list_next(&list);)
 *         case_lay_out(&list.item, fields_element(fields, cases, list.index));
 */
typedef struct {
    Fields item;
    guint index, count;
    Fields *owner;
    json_t *array;
} FieldList;

FieldList field_list(Fields *fields, const char *name, guint count);
bool field_list_next(FieldList *list);
/* An element of the array. When reading, it is added, zeroed. */
void *fields_element(const Fields *fields, GArray *array, guint index);
