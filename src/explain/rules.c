#include "explain/rules.h"

#include <string.h>

#include "explain/wording.h"
#include "listing/lines_calls.h"

static const GRegexCompileFlags PATTERN_FLAGS = G_REGEX_ANCHORED | G_REGEX_RAW;

typedef struct {
    const Rule *rules;
    GPtrArray *patterns; /* GRegex, one for each rule and then one for them all */
    GHashTable *known;   /* a name, or a CodeVersion for its inlinees, to a Rule or to NULL */
} Matcher;

static const char *pattern_subject(const char *plain_name)
{
    return plain_name + (g_str_has_prefix(plain_name, "System.") ? strlen("System.") : 0);
}

bool rule_names(const Rule *rule, const char *name)
{
    g_autofree char *plain = method_name_plain(name);
    return g_regex_match_simple(rule->pattern, pattern_subject(plain), PATTERN_FLAGS, 0);
}

static const Rule *matcher_find(const Matcher *matcher, const char *name)
{
    void *found = NULL;
    if (!name || g_hash_table_lookup_extended(matcher->known, name, NULL, &found))
        return found;
    g_autofree char *plain = method_name_plain(name);
    const char *subject = pattern_subject(plain);
    guint count = matcher->patterns->len - 1;
    bool any = g_regex_match(matcher->patterns->pdata[count], subject, 0, NULL);
    for (guint i = 0; any && i < count && !found; i++)
        if (g_regex_match(matcher->patterns->pdata[i], subject, 0, NULL))
            found = (void *)&matcher->rules[i];
    g_hash_table_insert(matcher->known, (char *)name, found);
    return found;
}

static const char *call_target(Analysis *analysis, const Place *place)
{
    const Listing *listing =
        place->depth > 0 && place->body->listed ? body_listing(analysis, place->body) : NULL;
    int index = listing ? listing_instruction_at(listing, place->offset) : LISTING_NONE;
    const ListingInstruction *call =
        index == LISTING_NONE ? NULL : listing_instruction(listing, index);
    return call && call->is_call && call->target && !strstr(call->target, " or ") ? call->target
                                                                                  : NULL;
}

const char *place_callee(Analysis *analysis, const Place *place)
{
    return place->through ? place->through : call_target(analysis, place);
}

static const Rule *matcher_reach(const Matcher *matcher, const char *name, guint distance)
{
    const Rule *rule = matcher_find(matcher, name);
    return rule && (rule->reach == REACH_UNDER || distance <= rule->reach) ? rule : NULL;
}

/* The outermost of the methods that were inlined around a site, of those that reach any depth. Few
 * bodies hold one at all, and only those are listed. */
static const Rule *inlinee_rule(Analysis *analysis, const Matcher *matcher, const Site *site)
{
    const CodeVersion *code = site->body->code;
    void *holds = NULL;
    if (code->inline_count < 2 || analysis_is_slight(analysis, site->body->total))
        return NULL;
    if (!g_hash_table_lookup_extended(matcher->known, code, NULL, &holds)) {
        for (uint32_t node = 1; node < code->inline_count && !holds; node++)
            if (code->inlines[node].method)
                holds = (void *)matcher_reach(matcher, code->inlines[node].method->name, G_MAXUINT);
        g_hash_table_insert(matcher->known, (void *)code, holds);
    }
    int instruction = holds ? site_instruction(analysis, site) : LISTING_NONE;
    if (instruction == LISTING_NONE)
        return NULL;
    const Listing *listing = body_listing(analysis, site->body);
    const Rule *outermost = NULL;
    for (int frame = body_frame_at(site->body, instruction); frame > 0;
         frame = listing_frame(listing, frame)->parent) {
        const Rule *rule = matcher_reach(matcher, listing_frame(listing, frame)->name, G_MAXUINT);
        outermost = rule ? rule : outermost;
    }
    return outermost;
}

/* The call's own target counts too, since a tail call takes it off the stack. */
static const Rule *trace_rule(Analysis *analysis, const Matcher *matcher, const Trace *trace,
                              const Place *place)
{
    const Rule *rule = place->is_inlined ? matcher_find(matcher, place->through) : NULL;
    if (!rule && place->is_inlined)
        rule = inlinee_rule(analysis, matcher, trace->sites[place->depth]);
    guint distance = place->is_inlined;
    rule = rule ? rule : matcher_reach(matcher, call_target(analysis, place), distance);
    for (guint depth = place->depth; !rule && depth-- > 0; distance++) {
        rule = matcher_reach(matcher, trace_method(trace, depth)->name, distance);
        rule = rule ? rule : inlinee_rule(analysis, matcher, trace->sites[depth]);
    }
    return rule;
}

static void trace_search(Analysis *analysis, const Cause *common, const Matcher *matcher,
                         Trace *trace)
{
    Place place = place_find(analysis, trace, 0, LISTING_NONE);
    const Rule *rule = place.own ? trace_rule(analysis, matcher, trace, &place) : NULL;
    if (!rule)
        return;
    const char *callee = place_callee(analysis, &place);
    g_autoptr(GString) text = g_string_new(rule->text);
    g_string_replace(text, "{}", callee ? analysis_name(analysis, callee) : "the framework", 1);
    Cause cause = *common;
    cause.key = common->key ? common->key : rule->text;
    cause.text = analysis_text(analysis, "%s", text->str);
    cause.remedy = rule->remedy;
    cause.least_share = rule->least_share > 0 ? rule->least_share : common->least_share;
    charge_place(analysis, &cause, &place, trace_take(trace, 1));
}

void rules_charge(Analysis *analysis, const Cause *common, const Rule *rules, size_t count)
{
    g_autoptr(GPtrArray) patterns = g_ptr_array_new_with_free_func((GDestroyNotify)g_regex_unref);
    g_autoptr(GString) all = g_string_new(NULL);
    for (size_t i = 0; i < count; i++) {
        g_ptr_array_add(patterns, g_regex_new(rules[i].pattern, PATTERN_FLAGS, 0, NULL));
        g_string_append_printf(all, "%s%s", i ? "|" : "", rules[i].pattern);
    }
    g_ptr_array_add(patterns, g_regex_new(all->str, PATTERN_FLAGS, 0, NULL));
    g_autoptr(GHashTable) known = g_hash_table_new(NULL, NULL);
    const Matcher matcher = {rules, patterns, known};
    for (guint i = 0; i < analysis->traces->len; i++) {
        Trace *trace = analysis->traces->pdata[i];
        if (trace->left > 0)
            trace_search(analysis, common, &matcher, trace);
    }
}
