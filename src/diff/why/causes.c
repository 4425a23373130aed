#include "diff/why/causes.h"

#include <math.h>
#include <string.h>

#include "diff/why/findings.h"
#include "listing/annotate.h"
#include "listing/lines_calls.h"
#include "profile/reasons.h"

/* Of the account's time, for a callee's IL or a caller's to count. */
static const double HOT_CALLEE = 0.05, MAIN_CALLER = 0.5;
/* Of its change, for a callee that only grew with the rest to be named. */
static const double MAIN_CALLEE = 0.5;
/* For what differs in the code, at a price that is not known. */
static const double REMARK_WEIGHT = LEAST_WEIGHT / 2;

static guint takes_of(const Inquiry *inquiry)
{
    return inquiry->ledger->takes->count;
}

static bool is_slower(const Inquiry *inquiry)
{
    return inquiry->dear == SIDE_NEW;
}

static bool il_changed(const Inquiry *inquiry, const Twin *twin)
{
    return matching_compare_il(inquiry->ledger->matching, twin) == IL_CHANGED;
}

static GList *shares_keys(Shares *shares)
{
    return shares ? g_hash_table_get_keys(shares) : NULL;
}

static Change change_at(const ListingLine *line, Side side)
{
    return line ? (Change){.file = line->file, .source = line->text, .line = line->number, side}
                : (Change){.side = side};
}

static void change_add(Inquiry *inquiry, Change place, const char *kind, double weight,
                       const char *text)
{
    g_autofree char *source =
        place.source ? g_strstrip(g_strndup(place.source, strcspn(place.source, "\n"))) : NULL;
    place.source = source;
    place.kind = kind;
    place.weight = weight;
    place.text = text;
    inquiry_add(inquiry, place);
}

/* A listing of the hottest code of its own that a method has under the account, or NULL. */
static Listing *callee_listing(const Inquiry *inquiry, Side side, const Twin *twin)
{
    const View *view = &inquiry->views[side][0];
    const CodeVersion *best = NULL;
    g_autoptr(GList) bodies = shares_keys(view->entry->bodies);
    for (const GList *body = bodies; body; body = body->next)
        if (matching_twin(inquiry->ledger->matching, ((const CodeVersion *)body->data)->method) ==
                twin &&
            shares_get(view->entry->bodies, body->data) > shares_get(view->entry->bodies, best))
            best = body->data;
    return best ? annotate_code(view->take->profile, best, inquiry->ledger->takes->catalog,
                                &(AnnotateOptions){.filter = view->take->filter}, NULL)
                : NULL;
}

static Change first_line(const Inquiry *inquiry, const Twin *twin)
{
    const Method *method = twin_method(twin);
    Side side = twin->methods[SIDE_NEW] ? SIDE_NEW : SIDE_OLD;
    CatalogModule *module = method_catalog_module(inquiry->ledger->takes->catalog, method);
    const GArray *points = module ? catalog_sequence_points(module, method->token) : NULL;
    for (guint i = 0; points && i < points->len; i++) {
        const SequencePoint *point = &g_array_index(points, SequencePoint, i);
        if (!point->hidden)
            return (Change){.file = catalog_source_path(module, point->document),
                            .source = catalog_source_line(module, point->document, point->line),
                            .line = point->line,
                            .side = side};
    }
    return (Change){.side = side};
}

/* At the line of a method that was most likely edited. */
static void change_add_in(Inquiry *inquiry, const Twin *twin, const char *kind, double weight,
                          const char *text)
{
    g_autoptr(Listing) old = callee_listing(inquiry, SIDE_OLD, twin);
    g_autoptr(Listing) new = callee_listing(inquiry, SIDE_NEW, twin);
    const Listing *before = old ? old : inquiry->views[SIDE_OLD][0].listing;
    const Listing *after = new ? new : inquiry->views[SIDE_NEW][0].listing;
    const ListingLine *line =
        after ? listing_changed_line(after, twin_method(twin)->name, before) : NULL;
    change_add(inquiry, line ? change_at(line, SIDE_NEW) : first_line(inquiry, twin), kind, weight,
               text);
}

/* At the hottest call of a method, or else in the account's. */
static void change_add_at_call(Inquiry *inquiry, const Twin *callee, const char *kind,
                               double weight, const char *text)
{
    const Listing *listing = inquiry->views[inquiry->dear][0].listing;
    const Method *method = callee->methods[inquiry->dear];
    const ListingLine *line = NULL;
    double most = 0;
    for (int i = 0; listing && listing->events->len && i < (int)listing->instructions->len; i++) {
        const ListingInstruction *call = listing_instruction(listing, i);
        if (method && g_strcmp0(call->target, method->name) == 0 &&
            listing_total_share(listing, 0, i) > most) {
            most = listing_total_share(listing, 0, i);
            line = listing_source_line(listing, call->line);
        }
    }
    if (line)
        change_add(inquiry, change_at(line, inquiry->dear), kind, weight, text);
    else
        change_add_in(inquiry, inquiry->account->twin, kind, weight, text);
}

/* The hottest of the methods that count for the account and whose IL changed, or NULL. */
static const Twin *changed_member(const Inquiry *inquiry, bool own)
{
    const Twin *best = NULL;
    double most = -1;
    for (Side side = 0; side < SIDES; side++) {
        const View *view = &inquiry->views[side][0];
        g_autoptr(GList) members =
            g_list_concat(g_hash_table_get_keys(view->inlinees), shares_keys(view->entry->called));
        for (const GList *member = members; member; member = member->next) {
            const Twin *twin = member->data;
            bool counts =
                g_hash_table_contains(view->inlinees, twin) ||
                (own && shares_get(view->entry->called, twin) >= HOT_CALLEE * view->entry->share);
            if (counts && twin->own == own && twin->heat[inquiry->dear] > most &&
                il_changed(inquiry, twin)) {
                best = twin;
                most = twin->heat[inquiry->dear];
            }
        }
    }
    return best;
}

/* The user's method whose edit bears on the account, or NULL. Where its own IL changed too, a
 * callee goes first only if the time went there. */
static const Twin *edited_method(const Inquiry *inquiry)
{
    const Twin *own = inquiry->account->twin, *member = changed_member(inquiry, true);
    if (!il_changed(inquiry, own))
        return member;
    double shares[SIDES][MOST_TAKES] = {0};
    for (guint number = 0; member && number < SIDES * takes_of(inquiry); number++)
        shares[number % SIDES][number / SIDES] =
            shares_get(inquiry->views[number % SIDES][number / SIDES].entry->called, member);
    return member && inquiry_weigh(inquiry, shares).excess > 0.5 ? member : own;
}

static void edit_describe(Inquiry *inquiry, const Twin *edited)
{
    bool is_own = edited == inquiry->account->twin;
    const char *more = is_slower(inquiry) ? "more" : "less";
    const View *dear = &inquiry->views[inquiry->dear][0],
               *cheap = &inquiry->views[inquiry->cheap][0];
    const char *text;
    if (!is_own)
        text = difference_text(inquiry->difference, "The IL of %s changed, which it calls.",
                               inquiry_name(inquiry, edited));
    else if (inquiry->is_same_code)
        text = difference_text(inquiry->difference,
                               "Its IL changed. Its hot instructions did not, but take %s time.",
                               more);
    else if (dear->listing && cheap->listing && view_is_optimised(dear) && !dear->is_inlined &&
             !cheap->is_inlined && view_loops(dear) > view_loops(cheap))
        text = difference_text(inquiry->difference, "Its IL changed, and it has %s hot loop.",
                               is_slower(inquiry) ? "another" : "lost a");
    else
        text = "Its IL changed.";
    change_add_in(inquiry, edited, basis_name(BASIS_IL), BASIS_WEIGHT, text);
}

static void same_code_describe(Inquiry *inquiry)
{
    const Entry *entry = inquiry->views[inquiry->dear][0].entry;
    const Twin *caller = shares_top(entry->callers);
    const char *what = !inquiry->is_timed ? (is_slower(inquiry) ? "The same code has a larger share"
                                                                : "Its share is smaller")
                       : is_slower(inquiry) ? "The same code ran more, or slower"
                                            : "The same code ran less, or faster";
    bool is_callers = caller && shares_get(entry->callers, caller) >= MAIN_CALLER * entry->share;
    change_add_in(inquiry, inquiry->account->twin, basis_name(BASIS_SAME), BASIS_WEIGHT,
                  difference_text(inquiry->difference, "%s.", what));
    if (is_callers)
        change_add(inquiry, first_line(inquiry, caller), "caller", BASIS_WEIGHT * 0.9,
                   difference_text(inquiry->difference, "It is called under %s, whose IL changed.",
                                   inquiry_name(inquiry, caller)));
}

static void recompilation_describe(Inquiry *inquiry)
{
    HotDifference hot = views_compare(&inquiry->views[SIDE_OLD][0], &inquiry->views[SIDE_NEW][0]);
    const Twin *library = changed_member(inquiry, false);
    change_add_in(
        inquiry, inquiry->account->twin, basis_name(BASIS_COMPILED), BASIS_WEIGHT,
        difference_text(inquiry->difference,
                        "The same IL compiled differently: of its hot instructions %u went and %u "
                        "came.",
                        hot.removed, hot.added));
    if (library)
        change_add_in(inquiry, inquiry->account->twin, "callee", REMARK_WEIGHT,
                      difference_text(inquiry->difference, "It inlines %s, whose IL changed.",
                                      inquiry_name(inquiry, library)));
}

static void unknown_describe(Inquiry *inquiry)
{
    const Twin *twin = inquiry->account->twin;
    const char *text = "Its code was not seen on both sides.";
    if (!twin_is_on_both_sides(twin))
        text =
            twin->methods[SIDE_NEW] ? "Only the new side runs it." : "Only the old side runs it.";
    else if (matching_compare_il(inquiry->ledger->matching, twin) == IL_UNKNOWN)
        text = inquiry->is_same_code ? "Its hot instructions are the same. Its IL is not at hand."
               : inquiry->views[SIDE_OLD][0].listing && inquiry->views[SIDE_NEW][0].listing
                   ? "Its hot instructions differ. Its IL is not at hand."
                   : text;
    change_add_in(inquiry, twin, basis_name(BASIS_UNKNOWN), REMARK_WEIGHT, text);
}

static void basis_find(Inquiry *inquiry)
{
    const Twin *edited = edited_method(inquiry);
    bool il_is_same =
        matching_compare_il(inquiry->ledger->matching, inquiry->account->twin) == IL_SAME;
    bool has_code = inquiry->views[SIDE_OLD][0].listing && inquiry->views[SIDE_NEW][0].listing;
    Basis basis = inquiry->method->basis = edited                  ? BASIS_IL
                                           : !il_is_same           ? BASIS_UNKNOWN
                                           : inquiry->is_same_code ? BASIS_SAME
                                           : has_code              ? BASIS_COMPILED
                                                                   : BASIS_UNKNOWN;
    if (basis == BASIS_IL)
        edit_describe(inquiry, edited);
    else if (basis == BASIS_SAME)
        same_code_describe(inquiry);
    else if (basis == BASIS_COMPILED)
        recompilation_describe(inquiry);
    else
        unknown_describe(inquiry);
}

/* TIER_UNKNOWN unless all takes agree. */
static Tier side_tier(const Inquiry *inquiry, Side side)
{
    const View *views = inquiry->views[side];
    for (guint take = 0; take < takes_of(inquiry); take++)
        if (!views[take].code || views[take].code->tier != views[0].code->tier)
            return TIER_UNKNOWN;
    return views[0].code->tier;
}

/* Whether the dear side's code is not optimised, which accounts for all else that differs. */
static bool tier_compare(Inquiry *inquiry)
{
    Tier old = side_tier(inquiry, SIDE_OLD), new = side_tier(inquiry, SIDE_NEW);
    if (old == TIER_UNKNOWN || new == TIER_UNKNOWN || old == new)
        return false;
    bool is_cause = view_is_optimised(&inquiry->views[inquiry->cheap][0]) &&
                    !view_is_optimised(&inquiry->views[inquiry->dear][0]);
    bool is_said = inquiry_has(inquiry, "unoptimised", BASIS_WEIGHT);
    change_add(inquiry, first_line(inquiry, inquiry->account->twin), "tier",
               is_cause && !is_said ? 1 : REMARK_WEIGHT,
               difference_text(inquiry->difference, "It runs as %s code, and ran as %s.",
                               tier_name(new), tier_name(old)));
    return is_cause;
}

static bool changes_mention(const Inquiry *inquiry, const char *kind, const char *name)
{
    for (guint i = 0; i < inquiry->method->changes->len; i++) {
        const Change *change = method_delta_change(inquiry->method, i);
        if (g_str_equal(change->kind, kind) && strstr(change->text, name))
            return true;
    }
    return false;
}

static const char *refusal_find(const Inquiry *inquiry, const Twin *callee)
{
    const View *view = &inquiry->views[inquiry->dear][0];
    g_autoptr(GList) bodies = shares_keys(view->entry->bodies);
    const char *reason = NULL;
    for (const GList *body = bodies; view->code && body && !reason; body = body->next)
        if (matching_twin(inquiry->ledger->matching, ((const CodeVersion *)body->data)->method) ==
            callee)
            reason = profile_inline_refusal(view->code, body->data);
    return reason;
}

/* A callee that the cheap side inlines and the dear one calls. Most of its time may be work that
 * was done inline before, so that says only whether the call is hot. */
static void inline_consider(Inquiry *inquiry, const Twin *callee)
{
    double shares[SIDES][MOST_TAKES] = {0};
    for (guint number = 0; number < SIDES * takes_of(inquiry); number++)
        shares[number % SIDES][number / SIDES] =
            shares_get(inquiry->views[number % SIDES][number / SIDES].entry->called, callee);
    double weight = inquiry_weigh(inquiry, shares).excess;
    const char *name = inquiry_name(inquiry, callee);
    if (weight < 2 * LEAST_WEIGHT || !inquiry_inlines(inquiry, inquiry->cheap, callee) ||
        changes_mention(inquiry, "not-inlined", name))
        return;
    const char *reason = refusal_find(inquiry, callee);
    /* One that has grown too long to inline also has more to do. Without a refusal, it is the call
     * that has become indirect. */
    bool is_cause = reason && !(il_changed(inquiry, callee) && !strstr(reason, "exception") &&
                                !strstr(reason, "noinline"));
    const char *text = difference_text(inquiry->difference, "%s is %s inlined.", name,
                                       is_slower(inquiry) ? "no longer" : "now");
    if (reason && is_slower(inquiry))
        text = difference_text(inquiry->difference, "%s The JIT said \"%s\".", text, reason);
    change_add_at_call(inquiry, callee, "not-inlined",
                       is_cause ? fmin(weight, 2 * BASIS_WEIGHT) : LEAST_WEIGHT, text);
}

static void inlines_compare(Inquiry *inquiry)
{
    g_autoptr(GList) callees = shares_keys(inquiry->views[inquiry->dear][0].entry->called);
    for (const GList *callee = callees; callee; callee = callee->next)
        inline_consider(inquiry, callee->data);

    bool moved = true;
    for (guint take = 0; take < takes_of(inquiry); take++)
        moved &=
            inquiry->views[SIDE_OLD][take].code && inquiry->views[SIDE_NEW][take].code &&
            inquiry->views[SIDE_OLD][take].is_inlined !=
                inquiry->views[SIDE_NEW][take].is_inlined &&
            inquiry->views[SIDE_NEW][take].is_inlined == inquiry->views[SIDE_NEW][0].is_inlined;
    const Twin *own = inquiry->account->twin;
    if (!moved || inquiry_has(inquiry, NULL, nextafter(BASIS_WEIGHT, 1)) ||
        changes_mention(inquiry, "not-inlined", inquiry_name(inquiry, own)))
        return;
    Side inlining = inquiry->views[SIDE_NEW][0].is_inlined ? SIDE_NEW : SIDE_OLD;
    const Twin *host =
        matching_twin(inquiry->ledger->matching, inquiry->views[inlining][0].code->method);
    change_add(inquiry, first_line(inquiry, own), "inline", REMARK_WEIGHT,
               difference_text(inquiry->difference, "It is %s inlined into %s.",
                               inlining == SIDE_NEW ? "now" : "no longer",
                               inquiry_name(inquiry, host)));
}

/* Samples seldom fall on a check, so `explain` may not list it. It is the cause all the same if
 * checks, with the loads of their lengths, are all that the hot code gained. */
static void checks_compare(Inquiry *inquiry)
{
    bool holds = !inquiry_has(inquiry, NULL, nextafter(BASIS_WEIGHT, 1)) &&
                 !inquiry_has(inquiry, "bounds-check", 0);
    for (guint take = 0; holds && take < takes_of(inquiry); take++) {
        const View *dear = &inquiry->views[inquiry->dear][take];
        const View *cheap = &inquiry->views[inquiry->cheap][take];
        int checks = (int)view_bounds_checks(dear) - (int)view_bounds_checks(cheap);
        HotDifference hot = views_compare(cheap, dear);
        holds = hot.differs && checks > 0 && view_loops(dear) <= view_loops(cheap) &&
                (int)hot.added <= 3 * checks;
    }
    if (holds)
        change_add_in(inquiry, inquiry->account->twin, "bounds-check", 2 * BASIS_WEIGHT,
                      is_slower(inquiry) ? "A bounds check is now in the loop."
                                         : "A bounds check has left the loop.");
}

static void guards_compare(Inquiry *inquiry)
{
    g_autofree char *old = view_guards(&inquiry->views[SIDE_OLD][0]);
    g_autofree char *new = view_guards(&inquiry->views[SIDE_NEW][0]);
    bool holds = g_strcmp0(old, new) != 0 && !inquiry->is_same_code &&
                 inquiry->views[SIDE_OLD][0].listing && inquiry->views[SIDE_NEW][0].listing;
    for (guint take = 1; holds && take < takes_of(inquiry); take++) {
        g_autofree char *old_again = view_guards(&inquiry->views[SIDE_OLD][take]);
        g_autofree char *new_again = view_guards(&inquiry->views[SIDE_NEW][take]);
        holds = g_strcmp0(old, old_again) == 0 && g_strcmp0(new, new_again) == 0;
    }
    if (holds)
        change_add_in(inquiry, inquiry->account->twin, "guard", REMARK_WEIGHT,
                      difference_text(inquiry->difference,
                                      "Its calls are guarded for %s, and were for %s.",
                                      new ? new : "nothing", old ? old : "nothing"));
}

/* Through one callee, or with NULL through all. */
static Weight callee_weigh(const Inquiry *inquiry, const Twin *callee)
{
    double shares[SIDES][MOST_TAKES] = {0};

    for (guint take = 0; take < takes_of(inquiry); take++) {
        for (Side side = 0; side < SIDES; side++) {
            Shares *through = inquiry->views[side][take].entry->through;
            g_autoptr(GList) all = shares_keys(through);
            for (const GList *one = all; one; one = one->next)
                shares[side][take] +=
                    !callee || one->data == callee ? shares_get(through, one->data) : 0;
        }
    }
    return inquiry_weigh(inquiry, shares);
}

/* Time may only have moved from one callee to another, so they must have grown together too. */
static void callees_compare(Inquiry *inquiry)
{
    double most = callee_weigh(inquiry, NULL).whole;
    bool is_explained = inquiry_has(inquiry, NULL, nextafter(BASIS_WEIGHT, 1));
    g_autoptr(GList) callees = shares_keys(inquiry->views[inquiry->dear][0].entry->through);
    for (const GList *callee = callees; callee; callee = callee->next) {
        Weight own = callee_weigh(inquiry, callee->data);
        double weight = fmin(own.excess, most);
        const char *name = inquiry_name(inquiry, callee->data);
        if ((weight < BASIS_WEIGHT && fmin(own.whole, most) < MAIN_CALLEE) ||
            changes_mention(inquiry, "not-inlined", name))
            continue;
        bool is_new = own.is_new && inquiry->method->basis == BASIS_IL &&
                      !inquiry_inlines(inquiry, inquiry->cheap, callee->data);
        const char *text =
            is_new ? difference_text(inquiry->difference, "It %s calls %s.",
                                     is_slower(inquiry) ? "now" : "no longer", name)
                   : difference_text(inquiry->difference, "%s time goes to %s, which it calls.",
                                     is_slower(inquiry) ? "More" : "Less", name);
        /* A call that was written is an edit, which is said first. */
        change_add_at_call(
            inquiry, callee->data, "callee",
            is_explained || is_new || weight < BASIS_WEIGHT ? BASIS_WEIGHT * 0.9 : weight, text);
    }
}

void causes_find(Inquiry *inquiry)
{
    inquiry_open(inquiry);
    if (!inquiry->account->twin) {
        change_add(inquiry, (Change){.side = SIDE_NEW}, "runtime", BASIS_WEIGHT,
                   difference_text(inquiry->difference, "%s time goes to %s.",
                                   is_slower(inquiry) ? "More" : "Less", inquiry->account->name));
    } else {
        basis_find(inquiry);
        findings_compare(inquiry);
        if (!tier_compare(inquiry)) {
            inlines_compare(inquiry);
            guards_compare(inquiry);
            callees_compare(inquiry);
            checks_compare(inquiry);
        }
    }
    inquiry_close(inquiry);
}
