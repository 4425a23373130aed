/* Doubts are whole sentences on why a result may mislead or what could not be seen. They travel
 * with the result to every report, which may head them "Note" or "Warning".
 *
 * Each has a code, which stays when the sentence is reworded. It is a literal such as "few-samples"
 * where the doubt is raised; docs/formats.md says what users may rely on. */
#pragma once

#include <glib.h>

typedef struct {
    char *code, *text;
} Doubt;

typedef struct {
    Doubt *items;
    guint len;
} Doubts;

Doubts *doubts_new(void);
void doubts_free(Doubts *doubts);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Doubts, doubts_free)

/* Adds a sentence, unless it is there already. */
void doubts_add(Doubts *doubts, const char *code, const char *format, ...) G_GNUC_PRINTF(3, 4);
/* The same for each of `others`, which may be NULL. */
void doubts_merge(Doubts *doubts, const Doubts *others);

/* A line for each, "[code] sentence". One that was stored without a code loads as "general". */
GStrv doubts_save(const Doubts *doubts);
void doubts_load(Doubts *doubts, const char *line);
