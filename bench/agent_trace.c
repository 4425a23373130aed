/* Prints what the agent says, one message to a line, for the tests and benches of the agent.
 *
 *     agent_trace [--watch FLAGS] [--sample HZ] [--seconds N] [--quiet] [--frames FOLDER]
 *                 (-- COMMAND... | --pid PID)
 *
 * The seconds count from READY.
 * Fields are separated by tabs, and ids are replaced by names. A message that mentions something
 * not yet described ends the run with status 3. */
#include "host/clock.h"
#include "target/target.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    EXIT_OUT_OF_ORDER = 3
};

typedef struct {
    GHashTable *names; /* By "PID:ID". */
    pid_t pid;
} Trace;

static char *key_of(const Trace *trace, uint64_t id)
{
    return g_strdup_printf("%d:%" G_GINT64_MODIFIER "x", trace->pid, id);
}

static const char *name_of(const Trace *trace, uint64_t id)
{
    g_autofree char *key = key_of(trace, id);
    const char *name = g_hash_table_lookup(trace->names, key);
    if (!name) {
        fprintf(stderr, "%s was mentioned before it was described\n", key);
        exit(EXIT_OUT_OF_ORDER);
    }
    return name;
}

static void code_print(const Trace *trace, const CodeMessage *code)
{
    printf("code\t%s\t%s\t%lx\t%u\t%lu\t%u\t%u", name_of(trace, code->method),
           tier_name(code->tier), code->address, code->size, code->rejit_id, code->byte_count,
           code->il_count);
    for (uint32_t i = 1; i < code->node_count; i++)
        printf("\t%s", name_of(trace, code->nodes[i].method));
}

static void method_print(Trace *trace, const MethodMessage *method)
{
    g_hash_table_insert(trace->names, key_of(trace, method->id), g_strdup(method->name));
    printf("method\t%s\t%s\t%s\t%08x\t%s", method->name, method->parameters, method->instantiation,
           method->token, method->module ? name_of(trace, method->module) : "");
}

static void compilation_print(const CompilationMessage *compilation)
{
    printf("compilation\t%lx\t%lu\t%x\t%u", compilation->address, compilation->cpu_ns,
           compilation->flags, compilation->receiver_count);
    for (uint32_t i = 0; i < compilation->refusal_count; i++)
        printf("\t%s", compilation->reasons + compilation->refusals[i].reason);
}

static void message_print(Trace *trace, const Message *message)
{
    static const char *const kinds[] = {"method", "type", "helper", "dispatch", "stub"};
    switch (message->type) {
    case MESSAGE_HELLO:
        printf("hello\t%u.%u.%u\t%s\t%s", message->hello.runtime_major,
               message->hello.runtime_minor, message->hello.runtime_patch,
               message->hello.runtime_path, message->hello.command_line);
        break;
    case MESSAGE_NOTE:
        printf("note\t%s", message->note.text);
        break;
    case MESSAGE_READY:
        printf("ready");
        break;
    case MESSAGE_MODULE:
        g_hash_table_insert(trace->names, key_of(trace, message->module.id),
                            g_strdup(message->module.path));
        printf("module\t%s\t%x\t%lx\t%u\t", message->module.path, message->module.flags,
               message->module.base, message->module.size);
        for (int i = 0; i < MVID_SIZE; i++)
            printf("%02x", message->module.mvid[i]);
        break;
    case MESSAGE_MODULE_UNLOAD:
        printf("module-unload\t%lx", message->unload.id);
        break;
    case MESSAGE_METHOD:
        method_print(trace, &message->method);
        break;
    case MESSAGE_CODE:
        code_print(trace, &message->code);
        break;
    case MESSAGE_CODE_UNLOAD:
        printf("code-unload\t%lx", message->unload.id);
        break;
    case MESSAGE_SYMBOL:
        printf("symbol\t%s\t%s\t%lx\t%u", kinds[message->symbol.kind], message->symbol.name,
               message->symbol.address, message->symbol.size);
        break;
    case MESSAGE_ITERATION:
        printf("iteration\t%d\t%d\t%lu\t%s", message->iteration.stage, message->iteration.begins,
               message->iteration.operations, message->iteration.benchmark);
        break;
    case MESSAGE_SAMPLE:
        printf("sample\t%u\t%lu", message->sample.tid, message->sample.cpu_ns);
        for (uint32_t i = 0; i < message->sample.frame_count; i++)
            printf("\t%lx", message->sample.frames[i]);
        break;
    case MESSAGE_COMPILATION:
        compilation_print(&message->compilation);
        break;
    case MESSAGE_INCIDENT:
        printf("incident\t%d\t%s\t%lu\t%lu\t%u", message->incident.kind, message->incident.type,
               message->incident.count, message->incident.amount, message->incident.frame_count);
        break;
    case MESSAGE_GC:
        printf("gc\t%d", message->gc.begins);
        break;
    default:
        printf("other\t%u", message->type);
    }
}

static void event_print(G_GNUC_UNUSED Target *target, const TargetEvent *event, void *data)
{
    Trace *trace = data;
    trace->pid = event->pid;
    printf("%d\t", event->pid);
    if (event->kind == TARGET_MESSAGE)
        message_print(trace, &event->message);
    else if (event->kind == TARGET_LINE)
        printf("line\t%s", event->line);
    else
        printf("disconnected");
    putchar('\n');
}

/* Keeps the last frame of each type in a file of its own, as a seed for the fuzzer. */
static void frame_save(G_GNUC_UNUSED Target *target, const TargetEvent *event, void *folder)
{
    if (event->kind != TARGET_MESSAGE)
        return;
    WRITER_AUTO(frame);
    message_encode(&frame, &event->message);
    g_autofree char *path = g_strdup_printf("%s/type-%u", (char *)folder, event->message.type);
    g_file_set_contents_full(path, (char *)frame.data, (gssize)frame.size, G_FILE_SET_CONTENTS_NONE,
                             0644, NULL);
}

static void target_follow(Target *target, double seconds)
{
    double stop_at = G_MAXDOUBLE;
    for (TargetEvent event; target_next(target, 50, &event) != TARGET_FINISHED;) {
        if (event.kind == TARGET_IDLE)
            fflush(stdout);
        if (event.kind == TARGET_MESSAGE && event.message.type == MESSAGE_READY)
            stop_at = clock_now_seconds() + seconds;
        if (seconds > 0 && clock_now_seconds() > stop_at) {
            target_stop(target, SIGKILL, 0);
            seconds = 0;
        }
    }
}

int main(int argc, char **argv)
{
    int watch = WATCH_EVERYTHING, frequency = 0, pid = 0;
    double seconds = 0;
    gboolean quiet = false;
    g_autofree char *frames = NULL;
    const GOptionEntry entries[] = {
        {"watch", 0, 0, G_OPTION_ARG_INT, &watch},
        {"sample", 0, 0, G_OPTION_ARG_INT, &frequency},
        {"pid", 0, 0, G_OPTION_ARG_INT, &pid},
        {"seconds", 0, 0, G_OPTION_ARG_DOUBLE, &seconds},
        {"quiet", 0, 0, G_OPTION_ARG_NONE, &quiet},
        {"frames", 0, 0, G_OPTION_ARG_FILENAME, &frames},
        {0},
    };
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    g_option_context_add_main_entries(context, entries, NULL);
    g_autoptr(GError) error = NULL;
    g_autoptr(Target) target = NULL;
    if (g_option_context_parse(context, &argc, &argv, &error)) {
        char **command = argv + 1 + (g_strcmp0(argv[1], "--") == 0);
        TargetOptions options = {.argv = (const char *const *)command, .watch = (uint32_t)watch};
        target =
            pid ? target_attach(pid, (uint32_t)watch, &error) : target_launch(&options, &error);
    }
    g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    Trace trace = {names, 0};
    if (target) {
        if (!quiet)
            target_subscribe(target, event_print, &trace);
        if (frames)
            target_subscribe(target, frame_save, frames);
        target_sample(target, (uint32_t)frequency, true);
        target_follow(target, seconds);
    }
    if (!target || !target_check_agent(target, &error)) {
        fprintf(stderr, "%s\n", error->message);
        return 1;
    }
    if (target_exit(target))
        printf("%d\texit\t%d\n", target_pid(target), target_exit(target)->status);
    return 0;
}
