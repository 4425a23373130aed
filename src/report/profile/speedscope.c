/* A file for speedscope, in its own format of "sampled" profiles: one for each thread in the order
 * of time, after one that merges the threads, since the viewer cannot. A frame's number is its
 * method's row in the summary. Stacks are printed as they come, for they outweigh the recording. */
#include "report/profile/profile.h"

#include <inttypes.h>

#include "host/order.h"
#include "profile/call_tree.h"
#include "report/format/json.h"

/* Successive samples with one stack. */
typedef struct {
    guint node;
    uint64_t weight;
} Stretch;

typedef struct {
    guint64 key; /* its process and its id */
    const Sample *first;
    uint64_t weight;
    GArray *stretches;
} Thread;

typedef struct {
    FILE *out;
    const Summary *summary;
    const GArray *nodes;
    const guint *rows;
    guint profiles; /* written so far */
} Export;

ORDER_FALLING(busier_first, Thread *, (*it)->weight);

static void thread_free(void *thread)
{
    g_array_unref(((Thread *)thread)->stretches);
    g_free(thread);
}

static void thread_add(Thread *thread, guint node, uint64_t weight)
{
    GArray *stretches = thread->stretches;
    thread->weight += weight;
    if (stretches->len > 0 && g_array_index(stretches, Stretch, stretches->len - 1).node == node)
        g_array_index(stretches, Stretch, stretches->len - 1).weight += weight;
    else
        g_array_append_val(stretches, ((Stretch){node, weight}));
}

static GPtrArray *threads_new(const Profile *profile, const guint *leaves)
{
    GPtrArray *threads = g_ptr_array_new_with_free_func(thread_free);
    g_autoptr(GHashTable) by_key = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (guint i = 0; i < profile->samples->len; i++) {
        const Sample *sample = profile_sample(profile, i);
        if (leaves[i] == 0)
            continue;
        guint64 key = (guint64)sample->process << 32 | sample->tid;
        Thread *thread = g_hash_table_lookup(by_key, &key);
        if (!thread) {
            thread = g_new(Thread, 1);
            *thread = (Thread){key, sample, 0, g_array_new(false, false, sizeof(Stretch))};
            g_hash_table_insert(by_key, &thread->key, thread);
            g_ptr_array_add(threads, thread);
        }
        thread_add(thread, leaves[i], sample->period);
    }
    g_ptr_array_sort(threads, busier_first);
    return threads;
}

/* Takes the value. */
static void value_write(FILE *out, const char *before, json_t *value)
{
    fputs(before, out);
    json_dumpf(value, out, JSON_COMPACT | JSON_ENCODE_ANY);
    json_decref(value);
}

static void stacks_write(const Export *export, const GArray *stretches)
{
    g_autoptr(GArray) stack = g_array_new(false, false, sizeof(guint));
    for (guint i = 0; i < stretches->len; i++) {
        g_array_set_size(stack, 0);
        for (guint at = g_array_index(stretches, Stretch, i).node; at > 0;) {
            const CallNode *node = &g_array_index(export->nodes, CallNode, at);
            g_array_append_val(stack, export->rows[node->method->index]);
            at = node->parent;
        }
        fputs(i ? ",\n[" : "\n[", export->out);
        for (guint depth = stack->len; depth-- > 0;)
            fprintf(export->out, "%u%c", g_array_index(stack, guint, depth), depth ? ',' : ']');
    }
}

static void thread_write(Export *export, const char *name, const Thread *thread)
{
    FILE *out = export->out;
    const ProfileEvent *event = summary_event(export->summary, export->summary->filter.event);
    fputs(export->profiles++ ? ",\n" : "\n", out);
    value_write(out, "{\"type\":\"sampled\",\"name\":", json_text(name));
    fprintf(out, ",\"unit\":\"%s\",\"startValue\":0,\"endValue\":%" PRIu64 ",\"samples\":[",
            event->nanoseconds ? "nanoseconds" : "none", thread->weight);
    stacks_write(export, thread->stretches);
    fputs("],\n\"weights\":[", out);
    for (guint i = 0; i < thread->stretches->len; i++)
        fprintf(out, "%s%" PRIu64, i ? "," : "",
                g_array_index(thread->stretches, Stretch, i).weight);
    fputs("]}", out);
}

static void merged_write(Export *export)
{
    g_autoptr(GArray) stretches = g_array_new(false, false, sizeof(Stretch));
    Thread all = {.stretches = stretches};
    for (guint i = 1; i < export->nodes->len; i++)
        if (g_array_index(export->nodes, CallNode, i).samples > 0)
            thread_add(&all, i, g_array_index(export->nodes, CallNode, i).weight);
    thread_write(export, "All threads, not in order of time", &all);
}

static json_t *frames_json(const Summary *summary)
{
    json_t *frames = json_array();
    for (guint i = 0; i < summary->rows->len; i++) {
        const SummaryRow *row = summary_row(summary, i);
        const Module *module = row->tally->method->module;
        g_autofree char *file = module ? g_path_get_basename(module->path) : NULL;
        json_array_append_new(frames, json_pack("{so so*}", "name", json_text(row->label), "file",
                                                file ? json_text(file) : NULL));
    }
    return frames;
}

void profile_write_speedscope(FILE *out, const Summary *summary)
{
    const Profile *profile = summary->profile;
    g_autofree guint *leaves = g_new0(guint, profile->samples->len);
    g_autoptr(GArray) nodes = call_tree_with_leaves(profile, &summary->filter, false, leaves);
    g_autoptr(GPtrArray) threads = threads_new(profile, leaves);
    g_autofree guint *rows = summary_rows_by_method(summary);
    g_autoptr(Secrets) secrets = profile_secrets(profile);
    g_autofree char *command = secrets_mask_command(secrets, profile->command);
    g_autofree char *title =
        g_strdup_printf("%s of %s", summary_event(summary, summary->filter.event)->name, command);

    fputs("{\"$schema\":\"https://www.speedscope.app/file-format-schema.json\","
          "\"exporter\":\"jitscope@" JITSCOPE_VERSION "\"",
          out);
    value_write(out, ",\"name\":", json_text(title));
    value_write(out, ",\n\"shared\":", json_pack("{so}", "frames", frames_json(summary)));
    fputs(",\n\"profiles\":[", out);
    Export export = {out, summary, nodes, rows};
    if (threads->len != 1)
        merged_write(&export);
    for (guint i = 0; i < threads->len; i++) {
        const Thread *thread = threads->pdata[i];
        const Process *process = profile->processes->pdata[thread->first->process];
        g_autofree char *name =
            g_strdup_printf("Thread %u of %s %u (%.1f%%)", thread->first->tid, process->name,
                            process->pid, 100 * tally_share(summary->tally, thread->weight));
        thread_write(&export, name, thread);
    }
    fputs("]}\n", out);
}
