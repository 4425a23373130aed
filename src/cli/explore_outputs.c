#include "cli/explore_outputs.h"

#include "explore/planning.h"
#include "explore/sharing.h"
#include "host/error.h"
#include "host/interrupt.h"
#include "report/explore/details.h"
#include "report/explore/explore.h"
#include "report/explore/html.h"
#include "report/explore/patch.h"
#include "report/format/json_stream.h"
#include "report/format/text.h"

#include <string.h>
#include <sys/stat.h>

typedef struct {
    ExploreOutputs *outputs;
    Store *store;
    bool text, lone;
    SuiteTally *tally;
    char *conclusion;     /* of the latest result */
    Plan *plan, *winners; /* what the file holds, and what these results add */
    Doubts *plan_notes;
    ExploreMarkdown *markdown;
    ExplorePage page;
    json_t *combined;
    guint bare_failures; /* explorations that failed before they chose a method */
    guint entries;       /* of the JSON document, printed so far */
} Writer;

static void writer_clear(Writer *writer)
{
    g_free(writer->conclusion);
    plan_free(writer->plan);
    plan_free(writer->winners);
    doubts_free(writer->plan_notes);
    explore_markdown_free(writer->markdown);
    json_decref(writer->combined);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Writer, writer_clear)

GOptionEntry *explore_outputs_table(ExploreOutputs *outputs)
{
    const GOptionEntry table[] = {
        {"json", 0, 0, G_OPTION_ARG_NONE, &outputs->json, "Print one JSON document", NULL},
        {"markdown", 0, 0, G_OPTION_ARG_NONE, &outputs->markdown,
         "Print Markdown: a summary, and a report on each winner", NULL},
        {"diff", 0, 0, G_OPTION_ARG_NONE, &outputs->diff,
         "Add each winner's assembly diff to the text or JSON", NULL},
        {"details", 0, 0, G_OPTION_ARG_NONE, &outputs->details,
         "Add the search's tables of variants and decisions to the text", NULL},
        {"csv", 0, 0, G_OPTION_ARG_FILENAME, &outputs->paths[FILE_CSV],
         "Write a row for each experiment; - for standard output", "FILE"},
        {"effects", 0, 0, G_OPTION_ARG_FILENAME, &outputs->paths[FILE_EFFECTS],
         "Write a CSV row for each decision: its features and effect", "FILE"},
        {"plan", 0, 0, G_OPTION_ARG_FILENAME, &outputs->paths[FILE_PLAN],
         "Add the confirmed winners to a plan, for jitscope run", "FILE"},
        {"patch", 0, 0, G_OPTION_ARG_FILENAME, &outputs->paths[FILE_PATCH],
         "Write the winners as changes of source, for git apply", "FILE"},
        {"html", 0, 0, G_OPTION_ARG_FILENAME, &outputs->paths[FILE_HTML],
         "Write a page that opens offline", "FILE"},
        G_OPTION_ENTRY_NULL};
    return g_memdup2(table, sizeof table);
}

static guint stdout_users(const ExploreOutputs *outputs)
{
    guint users = outputs->json + outputs->markdown;
    for (guint i = 0; i < FILE_COUNT; i++)
        users += g_strcmp0(outputs->paths[i], "-") == 0;
    return users;
}

static Plan *plan_so_far(const char *path, GError **error)
{
    struct stat file;
    if (g_str_equal(path, "-") || stat(path, &file) != 0 || !S_ISREG(file.st_mode) ||
        file.st_size == 0)
        return plan_new();
    Plan *plan = plan_load(path, error);
    if (!plan)
        g_prefix_error(error,
                       "--plan adds to the plan that is there, so mend it or name another file. ");
    else
        plan_hide_secrets(plan);
    return plan;
}

bool explore_outputs_open(ExploreOutputs *outputs, GError **error)
{
    if (stdout_users(outputs) > 1)
        return error_set(
            error, JITSCOPE_ERROR_USAGE,
            "only one of --json, --markdown and a file named - can have standard output");
    for (guint i = 0; i < FILE_COUNT; i++) {
        for (guint j = 0; j < i && outputs->paths[i]; j++)
            if (g_strcmp0(outputs->paths[i], outputs->paths[j]) == 0)
                return error_set(error, JITSCOPE_ERROR_USAGE, "two outputs are both named %s",
                                 outputs->paths[i]);
        if (outputs->paths[i] && !(outputs->files[i] = output_open(outputs->paths[i], error)))
            return false;
    }
    const char *path = outputs->paths[FILE_PLAN];
    g_autoptr(Plan) plan = path ? plan_so_far(path, error) : NULL;
    return !path || plan;
}

void explore_outputs_clear(ExploreOutputs *outputs)
{
    for (guint i = 0; i < FILE_COUNT; i++) {
        g_free(outputs->paths[i]);
        output_free(outputs->files[i]);
    }
}

static FILE *writer_file(const Writer *writer, ExploreFile file)
{
    return writer->outputs->files[file] ? output_stream(writer->outputs->files[file]) : NULL;
}

static void writer_begin(Writer *writer)
{
    if (writer_file(writer, FILE_HTML))
        writer->page = html_explore_begin(writer_file(writer, FILE_HTML));
    if (writer_file(writer, FILE_CSV))
        explore_csv(writer_file(writer, FILE_CSV), NULL);
    if (writer_file(writer, FILE_EFFECTS))
        effects_csv(writer_file(writer, FILE_EFFECTS), NULL);
    if (writer->outputs->json)
        json_stream_begin(stdout, "benchmarks");
}

static bool load_winners(const Writer *writer, Result *result, GError **error)
{
    for (guint i = 0; i < result->methods->len; i++) {
        const MethodResult *method = result_method(result, i);
        if (method->verdict != VERDICT_NONE &&
            !result_load_listings(result, writer->store, i, method->best.experiment, error))
            return false;
    }
    return true;
}

static void write_json(Writer *writer, const Result *result)
{
    g_autoptr(json_t) entries = explore_json_benchmarks(result);
    for (size_t i = 0; i < json_array_size(entries); i++)
        json_stream_item(stdout, json_array_get(entries, i), writer->entries++ == 0);
}

static void print_diff_hint(const Writer *writer, const Result *result, const MethodResult *method)
{
    const char *folder = store_folder(writer->store);
    g_autofree char *quoted = g_shell_quote(folder);
    g_autofree char *name = g_shell_quote(method->study->method->name);
    text_print(stdout, TEXT_DIM, "\nIts assembly: jitscope show");
    if (!g_str_equal(folder, STORE_DEFAULT_FOLDER))
        text_print(stdout, TEXT_DIM, " --store %s", quoted);
    if (result->methods->len > 1)
        text_print(stdout, TEXT_DIM, " --method %s", name);
    text_print(stdout, TEXT_DIM, " --id %" G_GINT64_FORMAT " --experiment %d\n",
               result->exploration->id, method->best.experiment);
}

static void print_source_changes(const Writer *writer, const Result *result)
{
    g_autoptr(Patch) patch = patch_new();
    g_autoptr(Plan) winners = plan_new();
    g_autoptr(Plan) earlier = plan_new();
    g_autoptr(Doubts) notes = doubts_new();
    result_plan(result, winners, earlier, notes, NULL);
    result_patch(result, winners, patch);
    if (patch->parts->len == 0)
        return;
    bool writable = patch_count(patch, PART_PATCHED) > 0 && !writer->outputs->files[FILE_PATCH];
    text_print(stdout, TEXT_BOLD, "\nWithout jitscope%s:\n",
               writable ? " (--patch FILE writes it)" : "");
    patch_print_parts(stdout, patch, "  ");
}

/* The one output that is not for sharing. */
static bool write_text(const Writer *writer, gint64 id, GError **error)
{
    g_autoptr(Result) result = result_load(writer->store, id, error);
    if (!result || (writer->outputs->diff && !load_winners(writer, result, error)))
        return false;
    if (writer->lone) {
        explore_print(stdout, result);
        print_source_changes(writer, result);
        explore_print_notes(stdout, result);
    } else {
        explore_print_brief(stdout, result);
    }
    if (writer->outputs->details) {
        result_find_effects(result);
        details_print(stdout, result);
    }
    for (guint i = 0; i < result->methods->len; i++) {
        const MethodResult *method = result_method(result, i);
        if (method->verdict != VERDICT_NONE && writer->outputs->diff)
            explore_print_diff(stdout, method, method->best.experiment);
        else if (method->verdict != VERDICT_NONE && writer->lone &&
                 method == result_best_method(result))
            print_diff_hint(writer, result, method);
    }
    return true;
}

static bool writer_add(Writer *writer, gint64 id, GError **error)
{
    const ExploreOutputs *outputs = writer->outputs;
    g_autoptr(Result) result = result_load_shareable(writer->store, id, error);
    if (!result ||
        (((outputs->diff && outputs->json) || outputs->markdown) &&
         !load_winners(writer, result, error)) ||
        (writer->plan &&
         !result_plan(result, writer->winners, writer->plan, writer->plan_notes,
                      outputs->files[FILE_PLAN] ? error : NULL) &&
         outputs->files[FILE_PLAN]))
        return false;
    if (outputs->json || writer->page.out || writer_file(writer, FILE_EFFECTS))
        result_find_effects(result);
    if (writer_file(writer, FILE_CSV))
        explore_csv(writer_file(writer, FILE_CSV), result);
    if (writer_file(writer, FILE_EFFECTS))
        effects_csv(writer_file(writer, FILE_EFFECTS), result);
    if (outputs->json)
        write_json(writer, result);
    if (writer->markdown)
        explore_markdown_add(writer->markdown, result);
    writer->bare_failures += outputs->failures_are_errors &&
                             result->exploration->status == STATUS_FAILED &&
                             result->methods->len == 0;
    if (writer->text && !(writer->lone && writer->bare_failures > 0) &&
        !write_text(writer, id, error))
        return false;
    if (result->combined.confirmation)
        json_array_append_new(writer->combined, explore_json_combined(result));
    suite_tally_add(writer->tally, result);
    g_free(writer->conclusion);
    writer->conclusion = g_strdup(result->conclusion);
    return !writer->page.out || html_explore_add(&writer->page, result, writer->store, error);
}

static void writer_end(Writer *writer, guint trials_run)
{
    g_autofree char *conclusion =
        writer->lone ? g_strdup(writer->conclusion) : suite_conclusion(writer->tally);
    g_autoptr(json_t) totals =
        explore_json_totals(writer->tally, conclusion, trials_run, json_incref(writer->combined));
    if (writer->outputs->json)
        json_stream_end(stdout, totals);
    if (writer->page.out)
        html_explore_end(&writer->page, totals);
    if (writer->markdown)
        explore_markdown_print(stdout, writer->markdown, conclusion);
    if (writer->text && !writer->lone)
        text_print(stdout, TEXT_BOLD, "\n%s\n", conclusion);
}

/* Results are loaded again, since a suite's would not all fit in memory. */
static bool winners_check(Writer *writer, const GArray *ids, GError **error)
{
    for (guint i = 0; !writer->lone && i < ids->len && plan_size(writer->winners) > 0; i++) {
        g_autoptr(Result) result =
            result_load_shareable(writer->store, g_array_index(ids, gint64, i), error);
        if (!result || !interrupt_check(error))
            return false;
        result_veto(result, writer->winners, writer->plan, writer->plan_notes);
    }
    return true;
}

static bool write_plan(Writer *writer, bool had_winners, GError **error)
{
    plan_drop_unsafe(writer->plan, "dropped", writer->plan_notes);
    plan_merge(writer->plan, writer->winners, writer->plan_notes);
    if (!had_winners && writer->tally->explored > 0)
        text_print(stderr, TEXT_WARNING, "No winner was confirmed, so the plan %s.\n",
                   plan_size(writer->plan) ? "gains no entry" : "changes nothing");
    g_autofree char *text = plan_format(writer->plan);
    /* A plan that has grown past a limit must not replace one that can be read. */
    g_autoptr(Plan) again =
        plan_parse(text, strlen(text), writer->outputs->paths[FILE_PLAN], error);
    fputs(again ? text : "", writer_file(writer, FILE_PLAN));
    return again != NULL;
}

/* It has the winners that a plan would have. */
static Patch *patch_gather(const Writer *writer, const GArray *ids, GError **error)
{
    g_autoptr(Patch) patch = patch_new();
    for (guint i = 0; i < ids->len && plan_size(writer->winners) > 0; i++) {
        g_autoptr(Result) result =
            result_load_shareable(writer->store, g_array_index(ids, gint64, i), error);
        if (!result || !interrupt_check(error))
            return NULL;
        result_patch(result, writer->winners, patch);
    }
    return g_steal_pointer(&patch);
}

static void print_patch_use(const Writer *writer, const Patch *patch)
{
    const char *path = writer->outputs->paths[FILE_PATCH];
    g_autofree char *root = patch_root(patch), *whole = g_canonicalize_filename(path, NULL);
    fflush(stdout);
    if (!(writer->text && writer->lone))
        patch_print_parts(stderr, patch, "  ");
    if (!root) {
        text_print(stderr, TEXT_WARNING, "%s, so the patch is empty.\n",
                   patch->parts->len ? "No change of source could be written"
                                     : "No winner was confirmed");
        return;
    }
    g_autofree char *folder = g_shell_quote(root), *file = g_shell_quote(whole);
    text_print(stderr, TEXT_PLAIN, "To apply the patch: git -C %s apply %s\n", folder,
               g_str_equal(path, "-") ? "-" : file);
}

/* The other outputs are written even if the source has changed. */
static bool write_patch(const Writer *writer, const GArray *ids, GError **error)
{
    g_autoptr(Patch) patch = patch_gather(writer, ids, error);
    if (!patch)
        return false;
    for (guint i = 0; i < patch->parts->len; i++)
        if (patch_part(patch, i)->state == PART_STALE)
            return error_set(error, JITSCOPE_ERROR_FAILED,
                             "wrote no patch, as %s has changed since it was compiled. Build and "
                             "explore again",
                             patch_part(patch, i)->file);
    patch_write(writer_file(writer, FILE_PATCH), patch);
    if (!output_commit(writer->outputs->files[FILE_PATCH], error))
        return false;
    print_patch_use(writer, patch);
    return true;
}

static bool writer_finish_files(Writer *writer, const GArray *ids, GError **error)
{
    Output *const *files = writer->outputs->files;
    bool had_winners = plan_size(writer->winners) > 0;
    if (!winners_check(writer, ids, error) ||
        (files[FILE_PLAN] && !write_plan(writer, had_winners, error)))
        return false;
    text_print_doubts(stderr, TEXT_WARNING, "jitscope: warning: ", writer->plan_notes);
    for (guint i = 0; i < FILE_COUNT; i++)
        if (i != FILE_PATCH && files[i] && !output_commit(files[i], error))
            return false;
    return !files[FILE_PATCH] || write_patch(writer, ids, error);
}

bool explore_outputs_write(ExploreOutputs *outputs, Store *store, const GArray *ids,
                           guint trials_run, SuiteTally *tally, GError **error)
{
    g_auto(Writer) writer = {
        .outputs = outputs,
        .store = store,
        .text = stdout_users(outputs) == 0,
        .lone = ids->len == 1,
        .tally = tally,
        .winners = plan_new(),
        .plan_notes = doubts_new(),
        .markdown = outputs->markdown ? explore_markdown_new() : NULL,
        .combined = json_array(),
    };
    /* Read again, since another run may have added to it meanwhile. */
    if (outputs->files[FILE_PLAN] && !(writer.plan = plan_so_far(outputs->paths[FILE_PLAN], error)))
        return false;
    if (outputs->files[FILE_PATCH] && !writer.plan)
        writer.plan = plan_new();
    writer_begin(&writer);
    for (guint i = 0; i < ids->len; i++)
        if (!interrupt_check(error) || !writer_add(&writer, g_array_index(ids, gint64, i), error))
            return false;
    writer_end(&writer, trials_run);
    return (ids->len > 0 && writer.bare_failures == ids->len) ||
           writer_finish_files(&writer, ids, error);
}
