/* Any of these files can vanish with its process, which only means that there is less to tell. */
#include "record/procfs.h"

#include <string.h>

#include "host/kernel_file.h"

/* Takes the text, which may be NULL. */
static char **text_split(char *text, const char *separator)
{
    char **parts = g_strsplit(text ? text : "", separator, -1);
    g_free(text);
    return parts;
}

static void id_append(GArray *ids, const char *text)
{
    pid_t id = (pid_t)g_ascii_strtoll(text, NULL, 10);
    if (id > 0)
        g_array_append_val(ids, id);
}

GArray *procfs_threads(pid_t pid)
{
    GArray *threads = g_array_new(false, false, sizeof(pid_t));
    g_autofree char *path = g_strdup_printf("/proc/%d/task", pid);
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));)
        id_append(threads, name);
    return threads;
}

static void children_append(GArray *family, pid_t pid)
{
    g_autoptr(GArray) threads = procfs_threads(pid);
    for (guint i = 0; i < threads->len; i++) {
        pid_t tid = g_array_index(threads, pid_t, i);
        g_auto(GStrv) children =
            text_split(kernel_file_read("/proc/%d/task/%d/children", pid, tid), " ");
        for (char **child = children; *child; child++)
            id_append(family, *child);
    }
}

GArray *procfs_family(pid_t pid)
{
    GArray *family = g_array_new(false, false, sizeof(pid_t));
    g_array_append_val(family, pid);
    for (guint i = 0; i < family->len; i++)
        children_append(family, g_array_index(family, pid_t, i));
    return family;
}

Scheduled procfs_scheduled(pid_t tid)
{
    g_autofree char *text = kernel_file_read("/proc/%d/schedstat", tid);
    Scheduled so_far = {0};
    char *rest = text;
    if (text) {
        so_far.running_ns = g_ascii_strtoull(rest, &rest, 10);
        so_far.waiting_ns = g_ascii_strtoull(rest, &rest, 10);
        so_far.turns = g_ascii_strtoull(rest, NULL, 10);
    }
    return so_far;
}

void procfs_send_thread(pid_t pid, pid_t tid, uint64_t time, const RecordSink *sink)
{
    g_autofree char *name = kernel_file_read("/proc/%d/task/%d/comm", pid, tid);
    if (name)
        record_send(sink,
                    &(Record){RECORD_THREAD, (uint32_t)pid, time, .thread = {(uint32_t)tid, name}});
}

void procfs_send_process(pid_t pid, uint64_t time, const RecordSink *sink)
{
    g_autofree char *name = kernel_file_read("/proc/%d/comm", pid);
    Record record = {RECORD_PROCESS, (uint32_t)pid, time, .process.name = name ? name : ""};
    record_send(sink, &record);

    g_autoptr(GArray) threads = procfs_threads(pid);
    for (guint i = 0; i < threads->len; i++)
        procfs_send_thread(pid, g_array_index(threads, pid_t, i), time, sink);
}

const char *procfs_image_path(const char *name)
{
    /* Under W^X the runtime writes its code through a memfd. */
    bool generated = !*name || g_str_equal(name, "//anon") || g_str_has_prefix(name, "/memfd:") ||
                     g_str_has_prefix(name, "[anon:");
    return generated ? IMAGE_GENERATED : name;
}

/* A line is "START-END PERMISSIONS OFFSET DEVICE INODE PATH": see proc_pid_maps(5). */
static bool mapping_parse(char *line, MappingRecord *mapping)
{
    enum {
        RANGE,
        PERMISSIONS,
        OFFSET,
        DEVICE,
        INODE,
        FIELD_COUNT
    };
    char *fields[FIELD_COUNT];
    for (int i = 0; i < FIELD_COUNT; i++)
        fields[i] = strsep(&line, " ");
    if (!fields[INODE] || !strchr(fields[PERMISSIONS], 'x'))
        return false;
    char *dash;
    mapping->start = g_ascii_strtoull(fields[RANGE], &dash, 16);
    mapping->size = g_ascii_strtoull(dash + 1, NULL, 16) - mapping->start;
    mapping->offset = g_ascii_strtoull(fields[OFFSET], NULL, 16);
    mapping->path = procfs_image_path(line ? g_strchug(line) : "");
    return true;
}

void procfs_send_mappings(pid_t pid, uint64_t time, const RecordSink *sink)
{
    g_auto(GStrv) lines = text_split(kernel_file_read("/proc/%d/maps", pid), "\n");
    Record record = {RECORD_MAPPING, (uint32_t)pid, time};
    for (char **line = lines; *line; line++)
        if (mapping_parse(*line, &record.mapping))
            record_send(sink, &record);
}

char *procfs_cpu_model(void)
{
    g_auto(GStrv) lines = text_split(kernel_file_read("/proc/cpuinfo"), "\n");
    for (char **line = lines; *line; line++) {
        char *colon = strchr(*line, ':');
        if (colon && g_str_has_prefix(*line, "model name"))
            return g_strdup(g_strstrip(colon + 1));
    }
    return g_strdup("");
}
