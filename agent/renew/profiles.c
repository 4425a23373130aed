#include "renew/profiles.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

/* The low bits of a row's kind say what its items are (corjit.h, MarshalMask). */
enum {
    ITEM_MASK = 0xf,
    ITEM_NONE = 0,
    ITEM_32_BITS = 1,
    ITEM_LAST = 4, /* The others are 64 bits, a type and a method. */
};

typedef enum {
    ON_TRIAL,
    KEPT,
    FORGOTTEN
} Standing;

typedef struct FreshProfile {
    struct FreshProfile *older;
    FunctionId function;
    Standing standing;
    uint8_t *live, *frozen;
    size_t size;
    uint32_t row_count;
    PgoRow rows[];
} FreshProfile;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static FreshProfile *newest;

/* A histogram's items must follow its count at the next multiple of eight. 0 for an unknown row. */
static size_t rows_lay_out(PgoRow *rows, uint32_t row_count)
{
    size_t size = sizeof(uint64_t);
    for (uint32_t i = 0; i < row_count; i++) {
        int item = rows[i].kind & ITEM_MASK;
        if (item > ITEM_LAST || rows[i].count < 0)
            return 0;
        size_t count = item == ITEM_NONE ? 0 : (size_t)rows[i].count;
        rows[i].offset = size;
        size += (item == ITEM_32_BITS ? (count + 1) / 2 : count) * sizeof(uint64_t);
    }
    return size;
}

uint8_t *profiles_allocate(FunctionId function, PgoRow *rows, uint32_t row_count)
{
    size_t size = rows_lay_out(rows, row_count), rows_size = row_count * sizeof *rows;
    FreshProfile *profile = size ? calloc(1, sizeof *profile + rows_size + size) : NULL;
    if (!profile)
        return NULL;
    *profile = (FreshProfile){.function = function,
                              .standing = function ? ON_TRIAL : FORGOTTEN,
                              .live = (uint8_t *)(profile->rows + row_count),
                              .size = size,
                              .row_count = row_count};
    memcpy(profile->rows, rows, rows_size);
    pthread_mutex_lock(&lock);
    profile->older = newest;
    newest = profile;
    pthread_mutex_unlock(&lock);
    return profile->live;
}

static bool profile_is_blank(const FreshProfile *profile)
{
    for (size_t i = 0; i < profile->size; i++)
        if (profile->live[i])
            return false;
    return true;
}

/* Word by word, so that no type that is being written is read in halves. */
static void profile_freeze(FreshProfile *profile)
{
    uint64_t *copy = malloc(profile->size);
    for (size_t i = 0; copy && i < profile->size / sizeof *copy; i++)
        copy[i] = __atomic_load_n((uint64_t *)profile->live + i, __ATOMIC_RELAXED);
    profile->frozen = (uint8_t *)copy;
}

void profiles_freeze(void)
{
    pthread_mutex_lock(&lock);
    for (FreshProfile *profile = newest; profile; profile = profile->older)
        if (profile->standing == ON_TRIAL && !profile->frozen && !profile_is_blank(profile))
            profile_freeze(profile);
    pthread_mutex_unlock(&lock);
}

void profiles_settle(bool keep)
{
    pthread_mutex_lock(&lock);
    for (FreshProfile *profile = newest; profile; profile = profile->older)
        if (profile->standing == ON_TRIAL)
            profile->standing = keep ? KEPT : FORGOTTEN;
    pthread_mutex_unlock(&lock);
}

bool profiles_find(FunctionId function, bool on_trial, PgoRow **rows, uint32_t *row_count,
                   uint8_t **data)
{
    pthread_mutex_lock(&lock);
    FreshProfile *found = newest;
    while (found && !(found->function == function && found->frozen &&
                      (found->standing == KEPT || (on_trial && found->standing == ON_TRIAL))))
        found = found->older;
    pthread_mutex_unlock(&lock);
    if (!found)
        return false;
    *rows = found->rows;
    *row_count = found->row_count;
    *data = found->frozen;
    return true;
}

bool profile_has_receiver(const PgoRow *rows, uint32_t row_count, const uint8_t *data,
                          uint64_t receiver)
{
    for (uint32_t i = 0; i < row_count; i++) {
        if (rows[i].kind != PGO_HISTOGRAM_TYPES && rows[i].kind != PGO_HISTOGRAM_METHODS)
            continue;
        for (int32_t j = 0; j < rows[i].count; j++)
            if (memcmp(data + rows[i].offset + j * sizeof receiver, &receiver, sizeof receiver) ==
                0)
                return true;
    }
    return false;
}
