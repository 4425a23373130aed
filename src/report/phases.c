/* Both forms lead with the same one-sentence conclusion. */
#include "report/phases.h"

#include "report/format/table.h"
#include "stats/spell.h"

#include <inttypes.h>

enum {
    NAME_WIDTH = 52
};

static char *conclusion_write(const Phases *phases)
{
    GString *text = g_string_new(NULL);
    if (phases->phases->len == 1)
        g_string_append(text, "One phase");
    else
        g_string_append_printf(text, "%u phases", phases->phases->len);
    if (phases->stale->len == 0)
        return g_string_free(g_string_append(text, ", and no stale method was found."), false);

    const PhaseStale *first = &g_array_index(phases->stale, PhaseStale, 0);
    g_string_append_printf(text, "; %s", first->method->name);
    if (phases->stale->len > 1)
        g_string_append_printf(text, " and %u more", phases->stale->len - 1);
    g_string_append_printf(text, " %s optimised for behaviour that the program no longer has.",
                           phases->stale->len > 1 ? "are" : "is");
    return g_string_free(text, false);
}

static void method_add(Table *table, const PhaseMethod *method, int phase)
{
    g_autofree char *name = text_fit(method->method->name, NAME_WIDTH);
    const char *where = method->method->kind == CODE_MANAGED ? tier_name(method->tier)
                                                             : code_kind_name(method->method->kind);
    table_cell(table, TEXT_PLAIN, "%.1f%%", 100 * method->share);
    table_text(table, name);
    if (method->predates)
        table_cell(table, TEXT_DIM, "%s, optimised earlier", where);
    else if (method->optimised_in != PHASE_NONE)
        table_cell(table, method->optimised_in == phase ? TEXT_DIM : TEXT_PLAIN,
                   "%s, optimised in phase %d", where, method->optimised_in + 1);
    else
        table_text(table, where);
}

static void phase_print(FILE *out, const Phase *phase, int index)
{
    text_print(out, TEXT_BOLD, "\nPhase %d", index + 1);
    text_print(out, TEXT_PLAIN, "  %s to %s, %" PRIu64 " samples",
               spell_duration(phase->start_s).text, spell_duration(phase->end_s).text,
               phase->samples);
    if (phase->resembles != PHASE_NONE)
        text_print(out, TEXT_PLAIN, ", like phase %d", phase->resembles + 1);
    fputc('\n', out);
    g_autoptr(Table) table = table_new("  >6|  |  ");
    for (guint i = 0; i < phase->methods->len; i++)
        method_add(table, &g_array_index(phase->methods, PhaseMethod, i), index);
    table_print(out, table, TABLE_TEXT);
}

static void stale_print(FILE *out, const PhaseStale *stale)
{
    g_autofree char *name = text_safe(stale->method->name);
    g_autofree char *reason = text_safe(stale->reason);
    text_print(out, TEXT_HOT, "\nStale in phase %d: %s", stale->phase + 1, name);
    text_print(out, TEXT_PLAIN, " (%.1f%%)\n  %s\n", 100 * stale->share, reason);
}

void phases_print(FILE *out, const Phases *phases)
{
    g_autofree char *conclusion = conclusion_write(phases);
    g_autofree char *safe = text_safe(conclusion);
    text_print(out, TEXT_BOLD, "%s\n", safe);
    text_print_doubts(out, TEXT_WARNING, "Note: ", phases->doubts);
    for (guint i = 0; i < phases->phases->len; i++)
        phase_print(out, &g_array_index(phases->phases, Phase, i), (int)i);
    for (guint i = 0; i < phases->stale->len; i++)
        stale_print(out, &g_array_index(phases->stale, PhaseStale, i));
    if (phases->stale->len > 0)
        fputs("\nTo have a running process optimise afresh: jitscope reprofile -p PID\n", out);
}

static json_t *phase_number_json(int index)
{
    return index == PHASE_NONE ? json_null() : json_integer(index + 1);
}

static json_t *method_json(const PhaseMethod *method)
{
    bool managed = method->method->kind == CODE_MANAGED;
    return json_pack("{so ss so so so so sb}",                                    //
                     "name", json_text(method->method->name),                     //
                     "kind", code_kind_name(method->method->kind),                //
                     "share", json_figure(method->share),                         //
                     "tier", json_text(managed ? tier_name(method->tier) : NULL), //
                     "optimised_in", phase_number_json(method->optimised_in),     //
                     "optimised_s", json_figure(method->optimised_s),             //
                     "optimised_earlier", method->predates);
}

static json_t *phase_json(const Phase *phase, int index)
{
    json_t *methods = json_array();
    for (guint i = 0; i < phase->methods->len; i++)
        json_array_append_new(methods, method_json(&g_array_index(phase->methods, PhaseMethod, i)));
    return json_pack("{si so so sI so so}",                            //
                     "number", index + 1,                              //
                     "start_s", json_figure(phase->start_s),           //
                     "end_s", json_figure(phase->end_s),               //
                     "samples", (json_int_t)phase->samples,            //
                     "resembles", phase_number_json(phase->resembles), //
                     "methods", methods);
}

static json_t *stale_json(const PhaseStale *stale)
{
    return json_pack("{so ss so si so so sI sI sI}",                          //
                     "name", json_text(stale->method->name),                  //
                     "kind", stale_kind_name(stale->kind),                    //
                     "reason", json_text(stale->reason),                      //
                     "phase", stale->phase + 1,                               //
                     "share", json_figure(stale->share),                      //
                     "optimised_in", phase_number_json(stale->optimised_in),  //
                     "guard_offset", (json_int_t)stale->offset,               //
                     "expected_samples", (json_int_t)stale->expected_samples, //
                     "fallback_samples", (json_int_t)stale->fallback_samples);
}

json_t *phases_json(const Phases *phases)
{
    json_t *list = json_array(), *stale = json_array();
    for (guint i = 0; i < phases->phases->len; i++)
        json_array_append_new(list, phase_json(&g_array_index(phases->phases, Phase, i), (int)i));
    for (guint i = 0; i < phases->stale->len; i++)
        json_array_append_new(stale, stale_json(&g_array_index(phases->stale, PhaseStale, i)));

    g_autofree char *conclusion = conclusion_write(phases);
    json_t *document = json_document_new();
    json_object_set_new(document, "conclusion", json_text(conclusion));
    json_set_doubts(document, "doubt", phases->doubts);
    g_autoptr(Secrets) secrets = profile_secrets(phases->profile);
    g_autofree char *command = secrets_mask_command(secrets, phases->profile->command);
    json_object_set_new(document, "command", json_text(command));
    json_object_set_new(document, "phases", list);
    json_object_set_new(document, "stale", stale);
    return document;
}
