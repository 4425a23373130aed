/* What every --json document shares. */
#pragma once

#include <glib.h>
#include <jansson.h>
#include <stdio.h>

#include "host/doubts.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

/* A new object that holds "schema". */
json_t *json_document_new(void);
void json_document_print(FILE *out, const json_t *document);

/* Values that never fail, where Jansson's own would return NULL and drop the field: */
json_t *json_text(const char *text); /* null for NULL; bad UTF-8 is replaced */
json_t *json_figure(double value);   /* null for NaN and the infinities */
/* An array of the strings in a GPtrArray, which may be NULL. */
json_t *json_texts(const GPtrArray *texts);
/* For the noun "note", sets "notes" to the sentences and "note_codes" to their codes. Returns the
 * object. */
json_t *json_set_doubts(json_t *object, const char *noun, const Doubts *doubts);
