/* Each sample is given a column: the work that it stands for. Runs of equally many samples become
 * rows of the square roots of the columns' shares, in which sampling noise is the same for rare and
 * common work. Change points in those rows are candidate boundaries. Those between like mixes are
 * dropped, and the rest are moved to the very sample at which one mix gives way to the other.
 *
 * Tiering must not look like a phase. So the JIT, the runtime and the kernel have no column, a
 * method has one for all its tiers, and a method that vanishes by being inlined shares the column
 * of its caller. A stretch of unoptimised code is joined to the next if that does the same work. */
#include "pgo/phases_split.h"

#include "listing/stale.h"
#include "stats/changepoint.h"

#include <math.h>

enum {
    COLUMNS = 64, /* the hottest methods, and these two: */
    OTHER_COLUMN = COLUMNS - 2,
    /* Stubs, the fallbacks of guards, and the tiny methods that they call. A change of
     * receiver may show in nothing else, since a tiny callee can then go without samples. */
    DISPATCH_COLUMN = COLUMNS - 1,
    MOST_ROWS = 400,
    LEAST_SAMPLES_IN_ROW = 25,
    LEAST_ROWS_IN_STRETCH = 2,
    MOST_STRETCHES = 25,
    MOST_FOLDS = 8,
    ENDING_ONE_IN = 4,
    TINY_BYTES = 16, /* too few for a loop */
};

/* Two mixes differ if this much of them is work that the other all but lacks: its share there is
 * below ABSENT of its share here. Milder swings prove nothing, since the place where a sample lands
 * depends on the state of the CPU's predictors: one steady loop can split 20:80 with its callee,
 * and then 60:40. */
static const double LEAST_DISTANCE = 0.12, ABSENT = 0.2;
static const double PENALTY_PER_LOG_ROW = 2;
static const double MOST_LEFT_AFTER_INLINING = 0.1;

/* A stretch with this much unoptimised code may be the warm-up of the next. */
static const double LEAST_WARMING = 0.5, LEAST_WARMING_AT_END = 0.25;
static const double MOST_START_UP_WORK = 0.8;

typedef struct {
    uint64_t time;
    guint column;
    bool warming; /* in code that is waiting to be optimised */
} Point;

typedef struct {
    double shares[COLUMNS];
    double warming, warming_at_end; /* shares of unoptimised code */
} Mix;

static bool kind_is_work(CodeKind kind)
{
    return kind == CODE_MANAGED || kind == CODE_GC || kind == CODE_NATIVE || kind == CODE_STUB;
}

/* By Method.index: the hottest body into which that method was inlined, or NULL. */
static const CodeVersion **inliners_find(const Profile *profile, const Tally *tally)
{
    const CodeVersion **inliners = g_new0(const CodeVersion *, profile->methods->len);
    for (guint i = 0; i < tally->code_count; i++) {
        const CodeVersion *code = g_ptr_array_index(profile->code_versions, i);
        for (uint32_t node = 1; tally->code_weight[i] > 0 && node < code->inline_count; node++) {
            const Method *inlinee = code->inlines[node].method;
            if (!inlinee || inlinee == code->method)
                continue;
            const CodeVersion **known = &inliners[inlinee->index];
            if (!*known || tally->code_weight[(*known)->index] < tally->code_weight[i])
                *known = code;
        }
    }
    return inliners;
}

/* Forgets the inliner of each method that went on taking samples of its own afterwards. */
static void inliners_keep_absorbing(const Profile *profile, const CodeVersion **inliners)
{
    g_autofree double *excess = g_new0(double, profile->methods->len);
    for (guint i = 0; i < profile->samples->len; i++) {
        const Sample *sample = profile_sample(profile, i);
        guint method = sample->code->method->index;
        if (inliners[method])
            excess[method] +=
                (sample->time > inliners[method]->load_time) - MOST_LEFT_AFTER_INLINING;
    }
    for (guint method = 0; method < profile->methods->len; method++)
        if (excess[method] > 0)
            inliners[method] = NULL;
}

static const Method *method_absorber(const Method *method, const CodeVersion **inliners)
{
    for (int fold = 0; fold < MOST_FOLDS && inliners[method->index]; fold++)
        method = inliners[method->index]->method;
    return method;
}

/* By Method.index. */
static guint *columns_assign(const Profile *profile, const SampleFilter *filter)
{
    g_autoptr(Tally) tally = tally_new(profile, filter);
    g_autofree const CodeVersion **inliners = inliners_find(profile, tally);
    inliners_keep_absorbing(profile, inliners);

    guint *columns = g_new(guint, profile->methods->len);
    for (guint i = 0; i < profile->methods->len; i++)
        columns[i] = OTHER_COLUMN;
    guint used = 0;
    for (guint rank = 0; rank < tally->methods->len; rank++) {
        const Method *method = tally_method(tally, rank)->method;
        guint *shared = &columns[method_absorber(method, inliners)->index];
        if (*shared == OTHER_COLUMN && used < OTHER_COLUMN && kind_is_work(method->kind))
            *shared = used++;
        columns[method->index] = *shared;
    }
    return columns;
}

static bool code_is_warming(const CodeVersion *code)
{
    return code->method->kind == CODE_MANAGED && tier_is_warming(code->tier);
}

/* Whether the samples of a call to a few instructions land in them or in the caller is up to the
 * CPU, and can change from a fifth of all samples to none in the middle of a steady run. */
static bool method_is_tiny(const Method *method)
{
    const CodeVersion *latest =
        method->versions->len ? method->versions->pdata[method->versions->len - 1] : NULL;
    return latest && method->kind == CODE_MANAGED && tier_is_optimised(latest->tier) &&
           latest->size <= TINY_BYTES;
}

/* What the samples so far have shown. */
typedef struct {
    const guint *columns;
    GHashTable *working;   /* thread to the settled managed code in which it was last seen */
    GHashTable *fallbacks; /* CodeVersion to what stale_fallback_bytes said of it */
    GHashTable *missing;   /* the CodeVersions that have had a sample in a fallback */
} Trail;

/* The JIT and the runtime use native libraries too, and unoptimised code runs through stubs. So
 * these count only on a working thread. A tiny method counts only under code whose guard misses:
 * there the samples that it loses go to the fallback, which is the same column. */
static bool sample_is_work(const Sample *sample, Trail *trail)
{
    const CodeVersion *code = sample->code;
    CodeKind kind = code->method->kind;
    void *thread = GUINT_TO_POINTER(sample->tid);
    if (kind == CODE_NATIVE || kind == CODE_STUB)
        return g_hash_table_contains(trail->working, thread);
    if (kind == CODE_MANAGED && !code_is_warming(code)) {
        if (method_is_tiny(code->method))
            return g_hash_table_contains(trail->missing,
                                         g_hash_table_lookup(trail->working, thread));
        g_hash_table_insert(trail->working, thread, (void *)code);
    } else if (kind == CODE_MANAGED || kind == CODE_JIT || kind == CODE_RUNTIME) {
        g_hash_table_remove(trail->working, thread);
    }
    return kind_is_work(kind);
}

static guint sample_column(const Sample *sample, Trail *trail)
{
    const CodeVersion *code = sample->code;
    guint column = trail->columns[code->method->index];
    if (code->method->kind == CODE_STUB || method_is_tiny(code->method))
        return DISPATCH_COLUMN;
    if (column == OTHER_COLUMN)
        return column;
    if (!g_hash_table_contains(trail->fallbacks, code))
        g_hash_table_insert(trail->fallbacks, (void *)code, stale_fallback_bytes(code, 0));
    const bool *fallback = g_hash_table_lookup(trail->fallbacks, code);
    uint64_t offset = sample->address - code->start;
    if (!fallback || offset >= code->size || !fallback[offset])
        return column;
    g_hash_table_add(trail->missing, (void *)code);
    return DISPATCH_COLUMN;
}

static GArray *points_gather(const Profile *profile, const SampleFilter *filter)
{
    g_autofree guint *columns = columns_assign(profile, filter);
    g_autoptr(GHashTable) working = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) fallbacks = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autoptr(GHashTable) missing = g_hash_table_new(NULL, NULL);
    Trail trail = {columns, working, fallbacks, missing};
    GArray *points = g_array_new(false, false, sizeof(Point));
    for (guint i = 0; i < profile->samples->len; i++) {
        const Sample *sample = profile_sample(profile, i);
        if (sample_filter_accepts(filter, profile, sample) && sample_is_work(sample, &trail)) {
            Point point = {sample->time, sample_column(sample, &trail),
                           code_is_warming(sample->code)};
            g_array_append_val(points, point);
        }
    }
    return points;
}

static Mix mix_of(const GArray *points, size_t from, size_t to)
{
    Mix mix = {0};
    double part = 1 / (double)(to - from);
    for (size_t i = from; i < to; i++) {
        const Point *point = &g_array_index(points, Point, i);
        mix.shares[point->column] += part;
        if (point->warming && (to - i) * ENDING_ONE_IN <= to - from)
            mix.warming_at_end += ENDING_ONE_IN * part;
        mix.warming += point->warming ? part : 0;
    }
    return mix;
}

/* The share of one mix, in its first `columns`, that the other lacks. */
static double mix_own_work(const Mix *mix, const Mix *other, int columns)
{
    double own = 0;
    for (int column = 0; column < columns; column++)
        own += other->shares[column] < ABSENT * mix->shares[column] ? mix->shares[column] : 0;
    return own;
}

static double mix_distance(const Mix *a, const Mix *b)
{
    return fmax(mix_own_work(a, b, COLUMNS), mix_own_work(b, a, COLUMNS));
}

/* Optimising changes the methods' shares and brings in guards, but no new methods. */
static bool mix_warms_up_for(const Mix *before, const Mix *after)
{
    return (before->warming >= LEAST_WARMING || before->warming_at_end >= LEAST_WARMING_AT_END) &&
           mix_own_work(after, before, DISPATCH_COLUMN) < LEAST_DISTANCE &&
           mix_own_work(before, after, DISPATCH_COLUMN) < MOST_START_UP_WORK;
}

/* Appends the candidate boundaries, as indexes of points. */
static void edges_propose(const GArray *points, size_t rows, GArray *edges)
{
    g_autofree double *values = g_new(double, rows *COLUMNS);
    for (size_t row = 0; row < rows; row++) {
        Mix mix = mix_of(points, row * points->len / rows, (row + 1) * points->len / rows);
        for (int column = 0; column < COLUMNS; column++)
            values[row * COLUMNS + column] = sqrt(mix.shares[column]);
    }
    Series series = {.values = values, .rows = rows, .columns = COLUMNS};
    size_t least_rows = MAX(LEAST_ROWS_IN_STRETCH, rows / MOST_STRETCHES);
    double by_chance = PENALTY_PER_LOG_ROW * log((double)rows) * series_noise(series);
    /* A new column with share s moves a row by a squared distance of about s. */
    double worthwhile = LEAST_DISTANCE * (double)least_rows;
    g_autoptr(GArray) cuts = changepoints_find(series, fmax(by_chance, worthwhile), least_rows);
    for (guint i = 0; i < cuts->len; i++) {
        size_t edge = g_array_index(cuts, size_t, i) * points->len / rows;
        g_array_append_val(edges, edge);
    }
}

/* Stretch i runs from edge i to edge i + 1. */
static Mix stretch_mix(const GArray *points, const GArray *edges, guint stretch)
{
    return mix_of(points, g_array_index(edges, size_t, stretch),
                  g_array_index(edges, size_t, stretch + 1));
}

/* Removes the boundary between the two neighbours that are most alike, if they are alike. */
static bool edges_drop_weakest(const GArray *points, GArray *edges)
{
    guint weakest = 0;
    double least = LEAST_DISTANCE;
    Mix before = stretch_mix(points, edges, 0);
    for (guint edge = 1; edge + 1 < edges->len; edge++) {
        Mix after = stretch_mix(points, edges, edge);
        double distance = mix_warms_up_for(&before, &after) ? 0 : mix_distance(&before, &after);
        if (distance < least) {
            least = distance;
            weakest = edge;
        }
        before = after;
    }
    if (weakest)
        g_array_remove_index(edges, weakest);
    return weakest != 0;
}

/* Moves an edge, by less than `reach`, to where the samples on its two sides are likeliest. */
static void edge_refine(const GArray *points, GArray *edges, guint edge, size_t reach)
{
    Mix before = stretch_mix(points, edges, edge - 1), after = stretch_mix(points, edges, edge);
    size_t *place = &g_array_index(edges, size_t, edge);
    double rare = 1 / (double)points->len, evidence = 0, best = -INFINITY;
    for (size_t i = *place - reach + 1, end = *place + reach; i < end; i++) {
        if (evidence > best) {
            best = evidence;
            *place = i;
        }
        guint column = g_array_index(points, Point, i).column;
        evidence += log((before.shares[column] + rare) / (after.shares[column] + rare));
    }
}

static GArray *stretches_describe(const SampleFilter *filter, const GArray *points,
                                  const GArray *edges)
{
    GArray *stretches = g_array_new(false, false, sizeof(Stretch));
    g_autofree Mix *mixes = g_new(Mix, edges->len);
    for (guint i = 0; i + 1 < edges->len; i++) {
        size_t first = g_array_index(edges, size_t, i);
        Stretch stretch = {.start_time =
                               i ? g_array_index(points, Point, first).time : filter->from,
                           .resembles = -1};
        mixes[i] = stretch_mix(points, edges, i);
        for (guint earlier = 0; earlier + 1 < i && stretch.resembles < 0; earlier++)
            if (mix_distance(&mixes[earlier], &mixes[i]) < LEAST_DISTANCE)
                stretch.resembles = (int)earlier;
        g_array_append_val(stretches, stretch);
    }
    return stretches;
}

GArray *stretches_find(const Profile *profile, const SampleFilter *filter, guint *samples)
{
    g_autoptr(GArray) points = points_gather(profile, filter);
    *samples = points->len;
    size_t start = 0, end = points->len, rows = MIN(MOST_ROWS, end / LEAST_SAMPLES_IN_ROW);

    g_autoptr(GArray) edges = g_array_new(false, false, sizeof(size_t));
    g_array_append_val(edges, start);
    if (points->len >= SPLIT_LEAST_SAMPLES)
        edges_propose(points, rows, edges);
    g_array_append_val(edges, end);
    while (edges_drop_weakest(points, edges))
        continue;
    for (guint edge = 1; edge + 1 < edges->len; edge++)
        edge_refine(points, edges, edge, end / rows);
    /* A short warm-up may show as one only now that it has lost the settled end of its last row. */
    while (edges_drop_weakest(points, edges))
        continue;
    return stretches_describe(filter, points, edges);
}
