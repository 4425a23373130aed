/* A method's variants share nearly all their instructions, so its "code-N" part holds each
 * distinct one once, and a variant is a list of numbers:
 *
 *     rows:   [[text, position, statement], ...]
 *     bodies: {EXPERIMENT: {rows: [...], offsets: [...], steps: "==~-+="}}
 *
 * `steps` is the diff against the default: the same, renamed, removed or added. */
#include "report/explore/html.h"

#include "explore/conclusion.h"
#include "explore/confirm.h"
#include "listing/listing_diff.h"
#include "report/annotate/labels.h"
#include "report/explore/explore.h"
#include "report/format/html.h"
#include "report/format/json.h"

/* Past this much assembly, the page holds only each default's and each winner's. */
#define CODE_BYTES (32u << 20)

typedef struct {
    json_t *rows, *bodies;
    GHashTable *row_numbers; /* by the row's three texts */
} PageCode;

static json_int_t row_number(PageCode *code, const Listing *listing,
                             const ListingInstruction *instruction)
{
    const ListingLine *line = listing_source_line(listing, instruction->line);
    g_autofree char *text = label_instruction(instruction);
    g_autofree char *position = line ? label_position(line) : NULL;
    g_autofree char *statement = line ? label_statement(line) : NULL;
    char *key = g_strjoin("\n", text, position, statement, NULL);
    void *number = NULL;
    if (!g_hash_table_lookup_extended(code->row_numbers, key, NULL, &number)) {
        number = GSIZE_TO_POINTER(json_array_size(code->rows));
        json_array_append_new(code->rows, json_pack("[ooo]", json_text(text), json_text(position),
                                                    json_text(statement)));
    }
    g_hash_table_insert(code->row_numbers, key, number);
    return (json_int_t)GPOINTER_TO_SIZE(number);
}

static void add_body(PageCode *code, guint experiment, const Listing *base, const Listing *listing)
{
    static const char MARKS[] = {
        [DIFF_SAME] = '=', [DIFF_RENAMED] = '~', [DIFF_REMOVED] = '-', [DIFF_ADDED] = '+'};
    g_autoptr(ListingDiff) diff = listing_diff_new(base, listing);
    g_autoptr(GString) steps = g_string_new(NULL);
    for (guint i = 0; i < diff->steps->len; i++)
        g_string_append_c(steps, MARKS[g_array_index(diff->steps, DiffStep, i).kind]);
    json_t *rows = json_array(), *offsets = json_array();
    for (guint i = 0; i < listing->instructions->len; i++) {
        const ListingInstruction *instruction = listing_instruction(listing, i);
        json_array_append_new(rows, json_integer(row_number(code, listing, instruction)));
        json_array_append_new(offsets, json_integer(instruction->offset));
    }
    g_autofree char *key = g_strdup_printf("%u", experiment);
    json_object_set_new(
        code->bodies, key,
        json_pack("{ss so so}", "steps", steps->str, "rows", rows, "offsets", offsets));
}

static guint first_with_code(const MethodResult *method, guint experiment)
{
    int first = result_experiment(method, experiment)->same_code_as;
    return first == NO_EXPERIMENT ? experiment : (guint)first;
}

static bool write_code(ExplorePage *page, Result *result, guint index, Store *store, GError **error)
{
    const MethodResult *method = result_method(result, index);
    g_autoptr(json_t) rows = json_array(), bodies = json_object();
    g_autoptr(GHashTable) numbers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    PageCode code = {rows, bodies, numbers};
    for (guint i = 0; i < method->experiments->len; i++) {
        bool vital =
            i == DEFAULT_EXPERIMENT || i == first_with_code(method, method->best.experiment);
        if (first_with_code(method, i) != i || (!vital && page->code_bytes > CODE_BYTES))
            continue;
        if (!result_load_listings(result, store, index, i, error))
            return false;
        const Listing *base = result_experiment(method, DEFAULT_EXPERIMENT)->listing;
        ExperimentResult *experiment = result_experiment(method, i);
        if (base && experiment->listing)
            add_body(&code, i, base, experiment->listing);
        if (i != DEFAULT_EXPERIMENT)
            g_clear_pointer(&experiment->listing, listing_free);
    }
    g_autoptr(json_t) document = json_pack("{sO sO}", "rows", rows, "bodies", bodies);
    g_autofree char *name = g_strdup_printf("code-%u", page->entries + index);
    page->code_bytes += html_part(page->out, name, document);
    return true;
}

/* It tells overloads apart. */
static void signature_set(json_t *entry, const MethodResult *method)
{
    const Listing *listing =
        method->experiments->len ? result_experiment(method, DEFAULT_EXPERIMENT)->listing : NULL;
    if (listing)
        json_object_set_new(json_object_get(entry, "method"), "signature",
                            json_text(listing->parameters));
}

/* Whether a winner's ratio is that of several methods, and whether it is part of the answer. */
static void standing_set(json_t *entry, const Result *result, const MethodResult *method)
{
    if (method->verdict == VERDICT_NONE)
        return;
    const Confirmation *win = result_win(result)->confirmation, *own = method->best.confirmation;
    json_object_update_new(json_object_get(entry, "best"),
                           json_pack("{sb sb}", "joint",
                                     confirmation_study(own) == CONFIRMATION_JOINT, "kept",
                                     own == win || confirmation_includes(win, own)));
}

ExplorePage html_explore_begin(FILE *out)
{
    html_begin(out, "explore");
    return (ExplorePage){out};
}

bool html_explore_add(ExplorePage *page, Result *result, Store *store, GError **error)
{
    for (guint i = 0; i < result->methods->len; i++)
        if (!write_code(page, result, i, store, error))
            return false;
    g_autoptr(json_t) entries = explore_json_benchmarks(result);
    for (guint i = 0; i < result->methods->len; i++) {
        signature_set(json_array_get(entries, i), result_method(result, i));
        standing_set(json_array_get(entries, i), result, result_method(result, i));
    }
    for (size_t i = 0; i < json_array_size(entries); i++, page->entries++)
        html_part(page->out, "benchmark", json_array_get(entries, i));
    return true;
}

void html_explore_end(ExplorePage *page, const json_t *totals)
{
    html_part(page->out, "summary", totals);
    html_end(page->out);
}
