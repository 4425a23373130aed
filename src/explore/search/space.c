#include "explore/search/space.h"

#include "decision/vary.h"
#include "host/error.h"

#include <math.h>

/* What one shape has on offer. A CSE keeps its fingerprint from shape to shape, but what it has to
 * hold back does not, so a variant is made from its own shape's decisions. */
typedef struct {
    Changes *numbers;
    GHashTable *cses; /* number -> Decision */
} Offers;

/* Forgetting a shape's offers only costs a build. */
enum {
    MOST_SHAPES_KEPT = 64
};

struct Space {
    Trials *trials;
    guint index;
    Study *study;
    guint kinds;
    GHashTable *numbers;     /* fingerprint -> number of the decision */
    GHashTable *experiments; /* Changes -> number of the experiment */
    GHashTable *tried;       /* Changes */
    GHashTable *shapes;      /* Changes -> Offers */
    GHashTable *listed;      /* the code hashes whose listing is kept */
};

static void offers_free(gpointer data)
{
    Offers *offers = data;
    g_bytes_unref(offers->numbers);
    g_hash_table_unref(offers->cses);
    g_free(offers);
}

static guint space_number(Space *space, const Decision *decision)
{
    gpointer number;
    if (g_hash_table_lookup_extended(space->numbers, decision->fingerprint, NULL, &number))
        return GPOINTER_TO_UINT(number);
    Decision *copy = decision_copy(decision);
    g_hash_table_insert(space->numbers, copy->fingerprint,
                        GUINT_TO_POINTER(space->study->decisions->len));
    g_ptr_array_add(space->study->decisions, copy);
    return space->study->decisions->len - 1;
}

static Offers *space_keep_offers(Space *space, const Changes *shape, const Build *build)
{
    Offers *offers = g_new(Offers, 1);
    offers->numbers = changes_none();
    offers->cses = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)decision_free);
    for (guint i = 0; build->outcome == OUTCOME_OK && build->offers && i < build->offers->len;
         i++) {
        const Decision *decision = g_ptr_array_index(build->offers, i);
        if (!vary_has_decision(space->kinds, decision))
            continue;
        guint number = space_number(space, decision);
        if (!changes_has(offers->numbers, number))
            changes_toggle(&offers->numbers, number);
        if (decision->stage == STAGE_CSE)
            g_hash_table_insert(offers->cses, GUINT_TO_POINTER(number), decision_copy(decision));
    }
    if (g_hash_table_size(space->shapes) >= MOST_SHAPES_KEPT)
        g_hash_table_remove_all(space->shapes);
    g_hash_table_replace(space->shapes, g_bytes_ref((Changes *)shape), offers);
    return offers;
}

static void space_index(Space *space, guint number)
{
    const Experiment *experiment = study_experiment(space->study, number);
    g_hash_table_replace(space->experiments, g_bytes_ref(experiment->changes),
                         GUINT_TO_POINTER(number));
    g_hash_table_add(space->listed, g_memdup2(&experiment->code_hash, sizeof(guint64)));
}

static void space_record(Space *space, const Changes *changes, const Variant *variant, Build *build)
{
    Experiment experiment = {
        .changes = g_bytes_ref((Changes *)changes),
        .variant = g_strdup(variant_text(variant)),
        .perf_score = NAN,
    };
    if (build->outcome == OUTCOME_OK) {
        experiment.code_hash = build->code_hash ? build->code_hash : 1;
        experiment.code_size = build->code_size;
        experiment.num_cse = build->num_cse;
        experiment.perf_score = build->perf_score;
        if (!g_hash_table_contains(space->listed, &experiment.code_hash))
            experiment.listing = g_steal_pointer(&build->listing);
    } else {
        experiment_fail(&experiment, build->outcome, build->detail);
    }
    g_array_append_val(space->study->experiments, experiment);
    space_index(space, space->study->experiments->len - 1);
}

static Changes *shape_of(const Space *space, const Changes *changes)
{
    guint count;
    const guint *items = changes_items(changes, &count);
    Changes *shape = changes_none();
    for (guint i = 0; i < count; i++)
        if (study_decision(space->study, items[i])->stage == STAGE_SHAPE)
            changes_toggle(&shape, items[i]);
    return shape;
}

static Variant *shape_variant(const Space *space, const Changes *shape)
{
    guint count;
    const guint *items = changes_items(shape, &count);
    Variant *variant = variant_new();
    for (guint i = 0; i < count; i++)
        variant_add(variant, study_decision(space->study, items[i]));
    return variant;
}

static const Offers *shape_offers(Space *space, const Changes *shape, GError **error)
{
    const Offers *known = g_hash_table_lookup(space->shapes, shape);
    if (known)
        return known;
    int experiment = space_find(space, shape);
    g_auto(Build) build = {.outcome = OUTCOME_VOID};
    if (experiment != NO_EXPERIMENT &&
        study_experiment(space->study, experiment)->outcome != OUTCOME_OK)
        return space_keep_offers(space, shape, &build);

    g_autoptr(Variant) variant = shape_variant(space, shape);
    build = (Build){0};
    if (!trials_build(space->trials, space->index, variant, &build, error))
        return NULL;
    if (experiment == NO_EXPERIMENT)
        space_record(space, shape, variant, &build);
    return space_keep_offers(space, shape, &build);
}

static bool space_build_default(Space *space, GError **error)
{
    g_autoptr(Variant) variant = variant_new();
    g_autoptr(Changes) none = changes_none();
    g_auto(Build) build = {0};
    if (!trials_build(space->trials, space->index, variant, &build, error))
        return false;
    if (build.outcome == OUTCOME_VOID)
        return error_set(error, JITSCOPE_ERROR_UNAVAILABLE, "%s cannot be varied: %s%s",
                         space->study->method->name, build.detail,
                         g_str_has_suffix(build.detail, ".") ? "" : ".");
    if (build.outcome != OUTCOME_OK)
        return error_set(error, JITSCOPE_ERROR_FAILED,
                         "%s could not be compiled again with nothing changed (%s: %s). Run with "
                         "--show-output to see what the program says.",
                         space->study->method->name, outcome_name(build.outcome), build.detail);
    space_keep_offers(space, none, &build);
    if (space->study->experiments->len == 0) {
        space_record(space, none, variant, &build);
        space->study->offered = space->study->decisions->len;
    } else if (build.code_hash != study_experiment(space->study, DEFAULT_EXPERIMENT)->code_hash) {
        doubts_add(space->study->method->doubts, "default-code-changed",
                   "The default code came out differently when the search was resumed, so earlier "
                   "and later slices may not be comparable. Confirmed figures are not affected.");
    }
    return true;
}

Space *space_open(Trials *trials, guint study, guint kinds, GError **error)
{
    g_autoptr(Space) space = g_new(Space, 1);
    *space = (Space){
        .trials = trials,
        .index = study,
        .study = exploration_study(trials->exploration, study),
        .kinds = kinds,
        .numbers = g_hash_table_new(g_str_hash, g_str_equal),
        .experiments = changes_table_new(),
        .tried = changes_table_new(),
        .shapes = g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref,
                                        offers_free),
        .listed = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL),
    };
    for (guint i = 0; i < space->study->decisions->len; i++)
        g_hash_table_insert(space->numbers, study_decision(space->study, i)->fingerprint,
                            GUINT_TO_POINTER(i));
    for (guint i = 0; i < space->study->experiments->len; i++)
        space_index(space, i);
    return space_build_default(space, error) ? g_steal_pointer(&space) : NULL;
}

void space_free(Space *space)
{
    if (!space)
        return;
    g_hash_table_unref(space->numbers);
    g_hash_table_unref(space->experiments);
    g_hash_table_unref(space->tried);
    g_hash_table_unref(space->shapes);
    g_hash_table_unref(space->listed);
    g_free(space);
}

int space_find(const Space *space, const Changes *changes)
{
    gpointer number;
    if (!g_hash_table_lookup_extended(space->experiments, changes, NULL, &number))
        return NO_EXPERIMENT;
    return GPOINTER_TO_INT(number);
}

bool space_has_tried(const Space *space, const Changes *wanted)
{
    return g_hash_table_contains(space->experiments, wanted) ||
           g_hash_table_contains(space->tried, wanted);
}

bool space_try(Space *space, const Changes *wanted, GError **error)
{
    g_autoptr(Changes) granted = shape_of(space, wanted);
    const Offers *offers = shape_offers(space, granted, error);
    if (!offers)
        return false;
    g_autoptr(Variant) variant = shape_variant(space, granted);
    guint count;
    const guint *items = changes_items(wanted, &count);
    for (guint i = 0; i < count; i++) {
        const Decision *cse = g_hash_table_lookup(offers->cses, GUINT_TO_POINTER(items[i]));
        if (cse) {
            variant_add(variant, cse);
            changes_toggle(&granted, items[i]);
        }
    }
    if (space_find(space, granted) == NO_EXPERIMENT) {
        g_auto(Build) build = {0};
        if (!trials_build(space->trials, space->index, variant, &build, error))
            return false;
        space_record(space, granted, variant, &build);
    }
    g_hash_table_add(space->tried, g_bytes_ref((Changes *)wanted));
    return true;
}

const Changes *space_offers(Space *space, const Changes *changes, GError **error)
{
    g_autoptr(Changes) shape = shape_of(space, changes);
    const Offers *offers = shape_offers(space, shape, error);
    return offers ? offers->numbers : NULL;
}

void space_toggle(const Space *space, Changes **changes, guint decision)
{
    g_autoptr(Changes) before = g_bytes_ref(*changes);
    guint count;
    const guint *items = changes_items(before, &count);
    for (guint i = 0; i < count; i++)
        if (items[i] != decision && decision_excludes(study_decision(space->study, items[i]),
                                                      study_decision(space->study, decision)))
            changes_toggle(changes, items[i]);
    changes_toggle(changes, decision);
}
