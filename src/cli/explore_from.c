#include "cli/explore_from.h"

#include "explore/leads/recheck.h"
#include "explore/storage.h"
#include "report/format/text.h"

#include <string.h>

#define WARNING "jitscope: warning: "

Plan *explore_from_load(const char *path, GError **error)
{
    Plan *plan = plan_load(path, error);
    g_autoptr(Doubts) notes = doubts_new();
    if (plan)
        plan_drop_unsafe(plan, "skipped", notes);
    text_print_doubts(stderr, TEXT_WARNING, WARNING, notes);
    return plan;
}

static bool exploration_has(const Exploration *exploration, const PlanEntry *entry)
{
    for (guint i = 0; i < exploration->studies->len; i++)
        if (plan_entry_names(entry, exploration_study(exploration, i)->method->name))
            return true;
    return false;
}

bool explore_from_review(const Plan *plan, Store *store, const GArray *ids, GError **error)
{
    g_autoptr(GArray) unmet = plan_list(plan);
    for (guint i = 0; i < ids->len && unmet->len > 0; i++) {
        g_autoptr(Exploration) exploration =
            exploration_load(store, g_array_index(ids, gint64, i), LOAD_TO_REPORT, error);
        if (!exploration)
            return false;
        for (guint at = unmet->len; at-- > 0;)
            if (exploration_has(exploration, &g_array_index(unmet, PlanEntry, at)))
                g_array_remove_index(unmet, at);
    }
    g_autoptr(Doubts) notes = doubts_new();
    for (guint i = 0; i < unmet->len; i++) {
        const char *key = g_array_index(unmet, PlanEntry, i).key;
        doubts_add(notes, "plan-entry-cold",
                   "the plan's entry for %.*s was not tried: that is not among the hot methods.",
                   (int)strcspn(key, "@"), key);
    }
    text_print_doubts(stderr, TEXT_WARNING, WARNING, notes);
    return true;
}
