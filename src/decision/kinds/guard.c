/* Choosing the receivers that one call guards for. */
#include "decision/steering.h"

#include <math.h>
#include <string.h>

enum {
    LEAST_PERCENT = 9 /* a rarer receiver is often missing from the profile of another process */
};

#define IMPACT_OF_GUARDS 0.95 /* for the busiest call of a method, if no guard caught any of it */
#define IMPACT_OF_NO_GUARD 0.1

/* A run of one call's receivers. */
typedef struct {
    const GuardReport *call;
    guint first, end;
} Choice;

static bool site_is_in_the_code(const Offering *offering, const SiteReport *site, bool in_module)
{
    bool found = !offering->inlinees || (in_module && site->token == offering->report->token);
    for (size_t i = 0; !found && i < offering->inlinee_count; i++)
        found = !offering->inlinees[i].mvid ||
                (offering->inlinees[i].token == site->token &&
                 memcmp(offering->inlinees[i].mvid, site->mvid, MVID_SIZE) == 0);
    return found;
}

static guint choice_percent(Choice choice)
{
    guint percent = 0;
    for (guint i = choice.first; i < choice.end; i++)
        percent += choice.call->receivers[i].percent;
    return MIN(percent, 100);
}

static gint id_compare(gconstpointer a, gconstpointer b)
{
    return (*(const uint32_t *)a > *(const uint32_t *)b) -
           (*(const uint32_t *)a < *(const uint32_t *)b);
}

/* In the order of their ids, since that of their counts differs from process to process. */
static char *choice_fingerprint(Choice choice)
{
    uint32_t ids[STEERING_MAX_GUARDS];
    guint count = 0;
    for (guint i = choice.first; i < choice.end; i++)
        ids[count++] = choice.call->receivers[i].id;
    qsort(ids, count, sizeof *ids, id_compare);
    GString *text = g_string_new(NULL);
    g_string_printf(text, "guard:%08x=%s", choice.call->id, count ? "" : "no");
    for (guint i = 0; i < count; i++)
        g_string_append_printf(text, "%s%08x", i ? "." : "", ids[i]);
    return g_string_free(text, false);
}

static char *choice_names(Choice choice)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = choice.first; i < choice.end; i++) {
        const char *name = choice.call->receivers[i].name;
        if (i > choice.first)
            g_string_append(text, i + 1 < choice.end ? ", " : " and ");
        g_string_append_len(text, name, (gssize)strcspn(name, "("));
    }
    return g_utf8_make_valid(text->str, -1);
}

static void guard_add(const Offering *offering, Choice choice, bool in_module, double busyness)
{
    const GuardReport *call = choice.call;
    guint count = choice.end - choice.first;
    g_autofree char *fingerprint = choice_fingerprint(choice), *names = choice_names(choice);
    Decision *decision = decision_new(fingerprint, NULL);
    bool inlined = !in_module || call->site.token != offering->report->token;
    decision->il_offset = inlined ? -1 : call->site.il_offset;
    if (in_module)
        offering_locate(offering, decision, call->site.token, call->site.il_offset);
    g_autoptr(GString) what = g_string_new(count ? "guard for " : "guard for nothing");
    g_string_append(what, names);
    if (inlined && !decision->file) {
        g_autofree char *method =
            g_utf8_make_valid(call->site.name, (gssize)strcspn(call->site.name, "("));
        g_string_append_printf(what, " in %s at IL_%04x", method, (guint)call->site.il_offset);
    }
    offering_label(offering, decision, what->str, inlined);

    double caught = choice_percent((Choice){call, 0, call->guarded}) / 100.0;
    double gained = choice_percent(choice) / 100.0 - caught;
    decision->impact = busyness * (gained > 0 ? IMPACT_OF_GUARDS * (0.5 + gained / 2)
                                              : IMPACT_OF_NO_GUARD + (1 - caught) / 2);
    if (count && !call->is_delegate)
        decision->hint = g_strdup_printf("test for %s with `is` before the call, and seal %s",
                                         names, count > 1 ? "them" : "it");
    decision_add_feature(decision, "types", count);
    decision_add_feature(decision, "default_types", call->guarded);
    decision_add_feature(decision, "caught", choice_percent(choice) / 100.0);
    g_ptr_array_add(offering->offers, decision);
}

/* The commonest so many, from none up; and the second alone, which may inline better. */
static void call_offer(const Offering *offering, const GuardReport *call, double busyness)
{
    const Assembly *assembly = offering->module ? catalog_assembly(offering->module) : NULL;
    bool in_module = assembly && memcmp(assembly_mvid(assembly), call->site.mvid, MVID_SIZE) == 0;
    if (!site_is_in_the_code(offering, &call->site, in_module || !assembly))
        return;
    guint common = 0;
    while (common < call->receiver_count && call->receivers[common].percent >= LEAST_PERCENT)
        common++;
    for (guint end = 0; end <= (call->is_delegate ? MIN(common, 1) : common); end++)
        if (end != call->guarded)
            guard_add(offering, (Choice){call, 0, end}, in_module, busyness);
    if (common > 1)
        guard_add(offering, (Choice){call, 1, 2}, in_module, busyness);
}

static void guards_offer(const Offering *offering, Cursor all)
{
    uint64_t most = 1;
    Cursor seen = all;
    for (GuardReport call = {0}; guard_report_lay_out(&(Codec){.in = &seen}, &call), !seen.failed;)
        most = MAX(most, call.calls);
    for (GuardReport call = {0}; guard_report_lay_out(&(Codec){.in = &all}, &call), !all.failed;)
        if (call.guarded <= call.receiver_count)
            call_offer(offering, &call, sqrt(sqrt((double)MAX(call.calls, 1) / (double)most)));
}

const Kind guard_kind = {"guards", STAGE_SHAPE, {"guard", 1 << 5}, {"guard", 1 << 5}, guards_offer};
