/* The document of `report --json`. The HTML page is drawn from it, and its timeline and call tree
 * are bounded in size however long the recording. */
#include "report/profile/profile.h"

#include "host/clock.h"
#include "profile/call_tree.h"
#include "profile/sample_bins.h"
#include "report/format/json.h"

#include <math.h>

enum {
    TIMELINE_STEPS = 200,
    SAMPLES_PER_STEP = 10,
    MOST_VERSIONS = 64 /* of one method */
};

static const double LEAST_NODE_SHARE = 0.0002;
static const double LEAST_SHARE_FOR_VERSIONS = 0.001;

static json_t *count_json(uint64_t count)
{
    return json_integer((json_int_t)MIN(count, INT64_MAX));
}

static json_t *tiers_json(const Tally *tally, const uint64_t weights[TIER_COUNT])
{
    json_t *tiers = json_object();
    for (Tier tier = 0; tier < TIER_COUNT; tier++)
        if (weights[tier] > 0)
            json_object_set_new(tiers, tier_name(tier),
                                json_real(tally_share(tally, weights[tier])));
    return tiers;
}

static json_t *kinds_json(const Tally *tally)
{
    json_t *kinds = json_object();
    for (CodeKind kind = 0; kind < CODE_KIND_COUNT; kind++)
        json_object_set_new(kinds, code_kind_name(kind),
                            json_real(tally_share(tally, tally->kind_weight[kind])));
    return kinds;
}

static json_t *events_json(const Summary *summary)
{
    json_t *events = json_array();
    for (guint event = 0; event < summary->tallies->len; event++) {
        const Tally *tally = summary->tallies->pdata[event];
        const ProfileEvent *about = summary_event(summary, event);
        json_array_append_new(events, json_pack("{so so so ss}", "name", json_text(about->name),
                                                "samples", count_json(tally->samples), "total",
                                                count_json(tally->weight), "unit",
                                                about->nanoseconds ? "ns" : "events"));
    }
    return events;
}

static json_t *processes_json(const Summary *summary, Secrets *secrets)
{
    json_t *processes = json_array();
    for (guint i = 0; i < summary->profile->processes->len; i++) {
        const Process *process = summary->profile->processes->pdata[i];
        if (!process->runtime_version)
            continue;
        g_autofree char *command = secrets_mask_command(secrets, process->command);
        json_array_append_new(
            processes,
            json_pack("{so so so so sb sf}", "pid", count_json(process->pid), "name",
                      json_text(process->name), "command", json_text(command), "runtime",
                      json_text(process->runtime_version), "attached", process->attached, "share",
                      tally_share(summary->tally, summary->tally->process_weight[i])));
    }
    return processes;
}

static json_t *versions_json(const Summary *summary, const Method *method)
{
    uint64_t start = summary->profile->start_time;
    json_t *versions = json_array();
    for (guint i = 0; i < MIN(method->versions->len, MOST_VERSIONS); i++) {
        const CodeVersion *code = method->versions->pdata[i];
        json_t *compiled = code->load_time >= start && code->load_time
                               ? json_real((double)(code->load_time - start) / NS_PER_SECOND)
                               : json_null();
        json_array_append_new(
            versions,
            json_pack("{ss so so sf}", "tier", tier_name(code->tier), "compiled_s", compiled,
                      "code_size", count_json(code->size), "share",
                      tally_share(summary->tally, summary->tally->code_weight[code->index])));
    }
    return versions;
}

static json_t *method_json(const Summary *summary, const SummaryRow *row)
{
    const Tally *tally = summary->tally;
    const Method *method = row->tally->method;
    double share = tally_share(tally, row->tally->weight);
    json_t *json =
        json_pack("{so ss sf so so so so}", "name", json_text(method->name), "kind",
                  code_kind_name(method->kind), "share", share, "tiers",
                  tiers_json(tally, row->tally->tier_weight), "samples",
                  count_json(row->tally->samples), "signature", json_text(method->signature),
                  "module", json_text(method->module ? method->module->path : NULL));
    if (method->role)
        json_object_set_new(json, "role", json_string(code_role_name(method->role)));
    if (summary->profile->has_stacks)
        json_object_set_new(json, "total_share",
                            json_real(tally_share(tally, row->tally->total_weight)));
    if (row->is_host)
        json_object_set_new(json, "host", json_true());
    if (summary->tallies->len > 1) {
        json_t *shares = json_array();
        for (guint event = 0; event < summary->tallies->len; event++)
            json_array_append_new(shares, json_real(summary_event_share(summary, method, event)));
        json_object_set_new(json, "event_shares", shares);
    }
    if (method->kind == CODE_MANAGED && share >= LEAST_SHARE_FOR_VERSIONS)
        json_object_set_new(json, "versions", versions_json(summary, method));
    return json;
}

/* Leaves out a series that is all zero. */
static void series_add(json_t *all, const char *name, const uint64_t *values, guint count)
{
    g_autoptr(json_t) series = json_array();
    bool any = false;
    for (guint i = 0; i < count; i++) {
        json_array_append_new(series, count_json(values[i]));
        any |= values[i] > 0;
    }
    if (any)
        json_object_set(all, name, series);
}

static json_t *timeline_json(const Summary *summary)
{
    guint count = (guint)CLAMP(summary->tally->samples / SAMPLES_PER_STEP, 1, TIMELINE_STEPS);
    g_autofree SampleBin *steps = sample_bins_new(summary->profile, &summary->filter, &count);
    uint64_t values[TIMELINE_STEPS];
    json_t *kinds = json_object(), *tiers = json_object();
    for (CodeKind kind = 0; kind < CODE_KIND_COUNT; kind++) {
        for (guint i = 0; i < count; i++)
            values[i] = (uint64_t)llround(steps[i].kind_samples[kind]);
        series_add(kinds, code_kind_name(kind), values, count);
    }
    for (Tier tier = 0; tier < TIER_COUNT; tier++) {
        for (guint i = 0; i < count; i++)
            values[i] = (uint64_t)llround(steps[i].tier_samples[tier]);
        series_add(tiers, tier_name(tier), values, count);
    }
    return json_pack("{sf so so}", "step_s", (summary->to_s - summary->from_s) / count, "kinds",
                     kinds, "tiers", tiers);
}

/* A node that is kept has all its ancestors kept, since they weigh at least as much. */
static json_t *call_tree_json(const Summary *summary)
{
    g_autofree guint *rows = summary_rows_by_method(summary);
    g_autoptr(GArray) nodes = call_tree_new(summary->profile, &summary->filter, true);
    g_autofree json_int_t *places = g_new0(json_int_t, nodes->len);
    places[0] = -1;
    json_t *tree = json_array();
    for (guint i = 1; i < nodes->len; i++) {
        const CallNode *node = &g_array_index(nodes, CallNode, i);
        double share = tally_share(summary->tally, node->total_weight);
        if (share < LEAST_NODE_SHARE)
            continue;
        places[i] = (json_int_t)json_array_size(tree);
        json_array_append_new(
            tree, json_pack("{sI sI ss? sf}", "parent", places[node->parent], "method",
                            (json_int_t)rows[node->method->index], "tier",
                            node->method->kind == CODE_MANAGED ? tier_name(node->tier) : NULL,
                            "total_share", share));
    }
    return tree;
}

json_t *profile_json(const Summary *summary)
{
    const Profile *profile = summary->profile;
    json_t *methods = json_array();
    for (guint i = 0; i < summary->rows->len; i++)
        json_array_append_new(methods, method_json(summary, summary_row(summary, i)));

    json_t *json = json_document_new();
    json_object_set_new(json, "conclusion", json_text(summary->conclusion));
    json_set_doubts(json, "warning", summary->warnings);
    json_set_doubts(json, "note", profile->notes);
    g_autoptr(Secrets) secrets = profile_secrets(profile);
    g_autofree char *command = secrets_mask_command(secrets, profile->command);
    json_object_set_new(json, "command", json_text(command));
    json_object_set_new(json, "cpu", json_text(profile->cpu));
    json_object_set_new(json, "processes", processes_json(summary, secrets));
    json_object_set_new(json, "sampler", json_text(profile->by_timer ? "timer" : "perf_event"));
    json_object_set_new(json, "frequency", count_json(profile->frequency));
    json_object_set_new(json, "stacks", json_boolean(profile->has_stacks));
    json_object_set_new(json, "kernel", json_boolean(profile->has_kernel));
    json_object_set_new(json, "complete", json_boolean(profile->complete));
    json_object_set_new(json, "start_s", json_real(summary->from_s));
    json_object_set_new(json, "end_s", json_real(summary->to_s));
    json_object_set_new(json, "event",
                        json_text(summary_event(summary, summary->filter.event)->name));
    json_object_set_new(json, "events", events_json(summary));
    json_object_set_new(json, "samples", count_json(summary->tally->samples));
    json_object_set_new(json, "lost", count_json(profile->lost));
    json_object_set_new(json, "kinds", kinds_json(summary->tally));
    json_object_set_new(json, "tiers", tiers_json(summary->tally, summary->tally->tier_weight));
    json_object_set_new(json, "methods", methods);
    json_object_set_new(json, "timeline", timeline_json(summary));
    json_object_set_new(json, "call_tree", call_tree_json(summary));
    return json;
}
