/* A grid at each of several scales. A range goes into the finest grid whose cells are at least its
 * size, so it touches two cells at most; a search looks at one cell in each grid that is in use.
 * A cell's ranges are kept in time order.
 *
 * Call stacks ask for the same few thousand addresses over and over, so the latest answers about
 * the present are remembered, in one table for all indexes. */
#include "profile/range_index.h"

#include <stdbool.h>

#include "host/order.h"

enum {
    FINEST_SHIFT = 11,
    SHIFT_STEP = 4,
    LEVEL_COUNT = 14, /* the coarsest cell is 2^63 bytes */
    MEMO_BITS = 14,
};

typedef struct {
    uint64_t start, size, time;
    void *value;
} Range;

struct RangeIndex {
    GHashTable *grids[LEVEL_COUNT]; /* cell number -> GArray of Range; NULL until used */
    uint64_t edition;               /* new with each range, and no other index's; 0 while empty */
    uint64_t latest_time;
};

typedef struct {
    uint64_t edition, address;
    void *value;
} Answer;

static uint64_t editions;
static Answer memo[1 << MEMO_BITS];

static unsigned level_shift(unsigned level)
{
    return FINEST_SHIFT + SHIFT_STEP * level;
}

RangeIndex *range_index_new(void)
{
    return g_new0(RangeIndex, 1);
}

void range_index_free(RangeIndex *index)
{
    if (!index)
        return;
    for (unsigned level = 0; level < LEVEL_COUNT; level++)
        g_clear_pointer(&index->grids[level], g_hash_table_unref);
    g_free(index);
}

/* How many of the cell's ranges are for `time` or before. */
static guint cell_count_until(const GArray *cell, uint64_t time)
{
    return COUNT_WHILE(cell->len, i, g_array_index(cell, Range, i).time <= time);
}

static void grid_add(GHashTable *grid, uint64_t number, const Range *range)
{
    GArray *cell = g_hash_table_lookup(grid, GSIZE_TO_POINTER(number));
    if (!cell) {
        cell = g_array_new(false, false, sizeof(Range));
        g_hash_table_insert(grid, GSIZE_TO_POINTER(number), cell);
    }
    g_array_insert_vals(cell, cell_count_until(cell, range->time), range, 1);
}

void range_index_add(RangeIndex *index, uint64_t start, uint64_t size, uint64_t time, void *value)
{
    Range range = {start, MIN(size, UINT64_MAX - start), time, value};
    if (range.size == 0)
        return;
    index->edition = ++editions;
    index->latest_time = MAX(index->latest_time, time);
    unsigned level = 0;
    while (level + 1 < LEVEL_COUNT && range.size > 1ULL << level_shift(level))
        level++;
    if (!index->grids[level])
        index->grids[level] =
            g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    uint64_t first = start >> level_shift(level);
    uint64_t last = (start + range.size - 1) >> level_shift(level);
    grid_add(index->grids[level], first, &range);
    if (last != first)
        grid_add(index->grids[level], last, &range);
}

static const Range *cell_find(const GArray *cell, uint64_t address, uint64_t time)
{
    for (guint i = cell_count_until(cell, time); i-- > 0;) {
        const Range *range = &g_array_index(cell, Range, i);
        if (address - range->start < range->size)
            return range;
    }
    return NULL;
}

static void *grids_find(const RangeIndex *index, uint64_t address, uint64_t time)
{
    const Range *latest = NULL;
    for (unsigned level = 0; level < LEVEL_COUNT; level++) {
        if (!index->grids[level])
            continue;
        const GArray *cell = g_hash_table_lookup(index->grids[level],
                                                 GSIZE_TO_POINTER(address >> level_shift(level)));
        const Range *range = cell ? cell_find(cell, address, time) : NULL;
        if (range && (!latest || range->time > latest->time))
            latest = range;
    }
    return latest ? latest->value : NULL;
}

void *range_index_find(const RangeIndex *index, uint64_t address, uint64_t time)
{
    const uint64_t scatter = 0x9e3779b97f4a7c15;
    if (index->edition == 0 || time < index->latest_time)
        return grids_find(index, address, time);
    Answer *answer = &memo[(address ^ index->edition << 32) * scatter >> (64 - MEMO_BITS)];
    if (answer->edition != index->edition || answer->address != address)
        *answer = (Answer){index->edition, address, grids_find(index, address, time)};
    return answer->value;
}
