/*
 * The alignment that scores highest, by Hirschberg's method, which needs memory for two rows only.
 * Two instructions may pair if their outlines agree. A pair is worth more if the registers agree
 * too, and more again if both come from the same statement, which keeps look-alikes such as the
 * bounds checks of different lines apart.
 */
#include "listing/listing_diff.h"

#include <string.h>

enum {
    SCORE_OUTLINE = 3,
    SCORE_SHAPE = 2,
    SCORE_STATEMENT = 2,
    MAX_CELLS = 1 << 29, /* 23,000 differing instructions on each side: about a second */
};

/* An instruction's texts as numbers, which are equal where the texts are. */
typedef struct {
    guint outline, shape, statement;
} Key;

typedef struct {
    int first, end;
} Span;

typedef struct {
    ListingDiff *diff;
    Key *before, *after;
    guint *forward, *backward; /* rows of scores, as long as `after` and one more */
} Aligner;

static guint text_number(GHashTable *numbers, const char *text)
{
    guint number = GPOINTER_TO_UINT(g_hash_table_lookup(numbers, text));
    if (!number) {
        number = g_hash_table_size(numbers) + 1;
        g_hash_table_insert(numbers, g_strdup(text), GUINT_TO_POINTER(number));
    }
    return number;
}

static char *statement_text(const Listing *listing, const ListingInstruction *instruction)
{
    if (instruction->line == LISTING_NONE)
        return g_strdup_printf("%d", instruction->part);
    const ListingLine *line = listing_line(listing, instruction->line);
    return g_strdup_printf("%u %s", line->file ? line->number : line->il_offset,
                           listing_frame(listing, line->frame)->name);
}

static Key *listing_keys(const Listing *listing, GHashTable *numbers)
{
    Key *keys = g_new(Key, listing->instructions->len);
    for (guint i = 0; i < listing->instructions->len; i++) {
        const ListingInstruction *instruction = listing_instruction(listing, i);
        g_autofree char *statement = statement_text(listing, instruction);
        keys[i].outline = text_number(numbers, instruction->outline);
        keys[i].shape = text_number(numbers, instruction->shape);
        keys[i].statement = text_number(numbers, statement);
    }
    return keys;
}

static guint pair_score(const Key *a, const Key *b)
{
    if (a->outline != b->outline)
        return 0;
    return SCORE_OUTLINE + (a->shape == b->shape ? SCORE_SHAPE : 0) +
           (a->statement == b->statement ? SCORE_STATEMENT : 0);
}

static void add_step(Aligner *aligner, int before, int after)
{
    DiffStep step = {.before = before, .after = after};
    if (before == LISTING_NONE || after == LISTING_NONE)
        step.kind = after == LISTING_NONE ? DIFF_REMOVED : DIFF_ADDED;
    else if (aligner->before[before].shape != aligner->after[after].shape)
        step.kind = DIFF_RENAMED;
    g_array_append_val(aligner->diff->steps, step);
    aligner->diff->counts[step.kind]++;
}

static void add_unpaired(Aligner *aligner, Span before, Span after)
{
    for (int i = before.first; i < before.end; i++)
        add_step(aligner, i, LISTING_NONE);
    for (int i = after.first; i < after.end; i++)
        add_step(aligner, LISTING_NONE, i);
}

/* row[n] becomes the best score of all of `before` against the first, or last, n of `after`. */
static void score_row(const Aligner *aligner, Span before, Span after, bool reverse, guint *row)
{
    int width = after.end - after.first, step = reverse ? -1 : 1;
    const Key *others = &aligner->after[reverse ? after.end - 1 : after.first];
    memset(row, 0, (size_t)(width + 1) * sizeof *row);
    for (int i = 0; i < before.end - before.first; i++) {
        const Key *key = &aligner->before[reverse ? before.end - 1 - i : before.first + i];
        guint diagonal = 0;
        for (int n = 1; n <= width; n++) {
            guint paired = diagonal + pair_score(key, &others[(n - 1) * step]);
            diagonal = row[n];
            row[n] = MAX(paired, MAX(row[n], row[n - 1]));
        }
    }
}

static void align_one(Aligner *aligner, int before, Span after)
{
    int best = LISTING_NONE;
    guint best_score = 0;
    for (int i = after.first; i < after.end; i++) {
        guint score = pair_score(&aligner->before[before], &aligner->after[i]);
        if (score > best_score) {
            best = i;
            best_score = score;
        }
    }
    if (best == LISTING_NONE) {
        add_unpaired(aligner, (Span){before, before + 1}, after);
        return;
    }
    add_unpaired(aligner, (Span){0}, (Span){after.first, best});
    add_step(aligner, before, best);
    add_unpaired(aligner, (Span){0}, (Span){best + 1, after.end});
}

static void align(Aligner *aligner, Span before, Span after)
{
    int height = before.end - before.first, width = after.end - after.first;
    if (height == 0 || width == 0 || (int64_t)height * width > MAX_CELLS) {
        add_unpaired(aligner, before, after);
        return;
    }
    if (height == 1) {
        align_one(aligner, before.first, after);
        return;
    }
    Span top = {before.first, before.first + height / 2}, bottom = {top.end, before.end};
    score_row(aligner, top, after, false, aligner->forward);
    score_row(aligner, bottom, after, true, aligner->backward);
    int split = 0; /* the lowest among equals, which puts removals before additions */
    for (int n = 1; n <= width; n++)
        if (aligner->forward[n] + aligner->backward[width - n] >
            aligner->forward[split] + aligner->backward[width - split])
            split = n;
    align(aligner, top, (Span){after.first, after.first + split});
    align(aligner, bottom, (Span){after.first + split, after.end});
}

static bool keys_equal(const Key *a, const Key *b)
{
    return memcmp(a, b, sizeof *a) == 0;
}

/* The common start and end pair off without scoring. */
static void align_listings(Aligner *aligner, int before_count, int after_count)
{
    int shorter = MIN(before_count, after_count), head = 0, tail = 0;
    for (; head < shorter && keys_equal(&aligner->before[head], &aligner->after[head]); head++)
        add_step(aligner, head, head);
    while (head + tail < shorter && keys_equal(&aligner->before[before_count - 1 - tail],
                                               &aligner->after[after_count - 1 - tail]))
        tail++;
    align(aligner, (Span){head, before_count - tail}, (Span){head, after_count - tail});
    for (; tail > 0; tail--)
        add_step(aligner, before_count - tail, after_count - tail);
}

ListingDiff *listing_diff_new(const Listing *before, const Listing *after)
{
    ListingDiff *diff = g_new0(ListingDiff, 1);
    diff->before = before;
    diff->after = after;
    diff->steps = g_array_new(false, false, sizeof(DiffStep));

    g_autoptr(GHashTable) numbers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autofree Key *before_keys = listing_keys(before, numbers);
    g_autofree Key *after_keys = listing_keys(after, numbers);
    g_autofree guint *forward = g_new(guint, after->instructions->len + 1);
    g_autofree guint *backward = g_new(guint, after->instructions->len + 1);
    Aligner aligner = {diff, before_keys, after_keys, forward, backward};
    align_listings(&aligner, (int)before->instructions->len, (int)after->instructions->len);
    return diff;
}

void listing_diff_free(ListingDiff *diff)
{
    if (!diff)
        return;
    g_array_unref(diff->steps);
    g_free(diff);
}
