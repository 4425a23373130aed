#include "watch/casebook.h"

#include <math.h>

enum {
    TELLING_SAMPLES = 20, /* that a trouble would have had, before its absence counts */
    MOST_STEPS = 6,       /* of growth: 17 hours of patience */
};

static const double FIRST_PATIENCE = 15, FIRST_EXCUSE = 20, GROWTH = 4, LONGEST_EXCUSE = 3600;
/* New code that lasts for this many times the patience, or for hours, was worth its trial. */
static const double PAYING_PATIENCES = 20, ALWAYS_PAYING = 4 * 3600;
static const double RETELL_SECONDS = 600, FORGET_SECONDS = 48 * 3600;

struct Casebook {
    GHashTable *cases; /* a method's identity as text -> Case */
};

Casebook *casebook_new(void)
{
    Casebook *book = g_new(Casebook, 1);
    book->cases = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    return book;
}

void casebook_free(Casebook *book)
{
    if (book)
        g_hash_table_unref(book->cases);
    g_free(book);
}

guint casebook_size(const Casebook *book)
{
    return g_hash_table_size(book->cases);
}

Case *casebook_case(Casebook *book, Trouble trouble, const Method *method)
{
    g_autofree char *owner =
        method->token ? g_base64_encode(method->module->mvid, MVID_SIZE) : g_strdup(method->name);
    g_autofree char *key = g_strdup_printf("%d %s %x", trouble, owner, method->token);
    Case *one = g_hash_table_lookup(book->cases, key);
    if (!one) {
        one = g_memdup2(&(Case){trouble}, sizeof *one);
        g_hash_table_insert(book->cases, g_steal_pointer(&key), one);
    }
    return one;
}

static void case_open(Case *one, double now)
{
    double calm = now - one->seen_at;
    if (one->was_kept && calm >= MIN(PAYING_PATIENCES * case_patience(one), ALWAYS_PAYING))
        one->trials = 0;
    if (calm >= RETELL_SECONDS)
        one->is_certain = one->is_told = false;
    one->is_open = true;
    one->opened_at = now;
}

Case *casebook_see(Casebook *book, Trouble trouble, const CodeVersion *code, double share,
                   double now)
{
    Case *one = casebook_case(book, trouble, code->method);
    /* Someone else has replaced its code. Instantiations have bodies of their own anyway. */
    if (one->code && one->code != code->start && !*code->method->instantiation)
        one->is_open = one->is_certain = one->is_told = false;
    if (!one->is_open)
        case_open(one, now);
    one->code = code->start;
    one->seen_at = now;
    one->share = share;
    return one;
}

void casebook_review(Casebook *book, Trouble trouble, double from, double now, guint samples)
{
    GHashTableIter cases;
    g_hash_table_iter_init(&cases, book->cases);
    for (void *value; g_hash_table_iter_next(&cases, NULL, &value);) {
        Case *one = value;
        if (one->trouble == trouble && one->seen_at < now && one->opened_at <= from &&
            one->share * samples >= TELLING_SAMPLES)
            one->is_open = false;
        if (now - one->seen_at > FORGET_SECONDS)
            g_hash_table_iter_remove(&cases);
    }
}

bool case_is_excused(const Case *one, double now)
{
    return now < one->excused_until;
}

void case_confirm(Case *one)
{
    one->is_certain = true;
    one->excuses = 0;
    one->excused_until = 0;
}

void case_excuse(Case *one, double now)
{
    one->is_open = one->is_certain = false;
    one->excused_until = now + MIN(FIRST_EXCUSE * pow(GROWTH, one->excuses), LONGEST_EXCUSE);
    one->excuses = MIN(one->excuses + 1, MOST_STEPS);
}

double case_patience(const Case *one)
{
    return one->trials ? FIRST_PATIENCE * pow(GROWTH, one->trials - 1) : 0;
}

bool case_is_due(const Case *one, double now)
{
    return one->is_open && now - one->opened_at >= case_patience(one);
}

void case_tried(Case *one, bool kept, double now)
{
    one->trials = MIN(one->trials + 1, MOST_STEPS + 1);
    one->was_kept = kept;
    one->opened_at = one->seen_at = now;
    one->code = 0;
    if (kept)
        *one = (Case){one->trouble, .seen_at = now, .trials = one->trials, .was_kept = true};
}
