/* Folded stacks, the input of flamegraph.pl, inferno and speedscope. A count is samples for CPU
 * time, whose samples weigh the same, and the estimated number of events otherwise. */
#include "report/profile/profile.h"

#include <inttypes.h>

#include "profile/call_tree.h"
#include "report/format/text.h"

/* `names` holds each method's name once it has been made fit for a line. */
static const char *frame_name(GPtrArray *names, const Method *method)
{
    if (!names->pdata[method->index])
        names->pdata[method->index] = g_strdelimit(text_safe(method->name), ";", ',');
    return names->pdata[method->index];
}

void profile_write_folded(FILE *out, const Summary *summary)
{
    g_autoptr(GArray) nodes = call_tree_new(summary->profile, &summary->filter, false);
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_set_size(names, (gint)summary->profile->methods->len);
    g_autoptr(GPtrArray) stack = g_ptr_array_new();
    bool timed = summary_event(summary, summary->filter.event)->nanoseconds;
    for (guint i = 1; i < nodes->len; i++) {
        const CallNode *leaf = &g_array_index(nodes, CallNode, i);
        if (leaf->samples == 0)
            continue;
        g_ptr_array_set_size(stack, 0);
        for (const CallNode *node = leaf; node->method;
             node = &g_array_index(nodes, CallNode, node->parent))
            g_ptr_array_add(stack, (void *)frame_name(names, node->method));
        for (guint depth = stack->len; depth-- > 0;) {
            fputs(stack->pdata[depth], out);
            fputc(depth ? ';' : ' ', out);
        }
        fprintf(out, "%" PRIu64 "\n", timed ? leaf->samples : leaf->weight);
    }
}
