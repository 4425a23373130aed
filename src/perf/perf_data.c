#include "perf/perf_data.h"

#include <linux/perf_event.h>
#include <string.h>

#include "host/error.h"
#include "host/order.h"
#include "record/perf_ring.h"
#include "record/procfs.h"
#include "symbols/bytes.h"
#include "wire/writer.h"

#define FILE_MAGIC UINT64_C(0x32454c4946524550) /* "PERFILE2" */

/* The kinds of record that perf itself adds to the kernel's. */
enum {
    PERF_RECORD_USER_FIRST = 64,
    PERF_RECORD_AUXTRACE = 71,
};

typedef struct {
    uint64_t offset, size;
} Section;

typedef struct {
    uint64_t magic, size, attribute_size;
    Section attributes, data, unused;
    uint64_t features[4]; /* one bit for each Section in the table that follows the data */
} FileHeader;

/* Which fields an event's records have. */
typedef struct {
    uint64_t sample_type, read_format;
} Layout;

struct PerfData {
    GBytes *contents;
    Cursor file;
    FileHeader header;
    GArray *layouts;          /* Layout, one for each event */
    GHashTable *layout_of_id; /* to an index in `layouts` */
    GArray *entries;          /* PerfEntry, in time order */
};

/* The bytes that these one-word fields take, of those that the layout has. */
static size_t size_of(uint64_t has, uint64_t fields)
{
    return sizeof(uint64_t) * (size_t)__builtin_popcountll(has & fields);
}

#define BEFORE_TIME (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID)
/* Every record other than a sample ends with TID, TIME and then these. */
#define TRAILER_FROM_ID                                                                            \
    (PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER)
#define TRAILER_FROM_TIME (PERF_SAMPLE_TIME | TRAILER_FROM_ID)
#define TRAILER (PERF_SAMPLE_TID | TRAILER_FROM_TIME)

static Cursor body_of(const PerfEntry *entry)
{
    return cursor_make(entry->body, entry->size);
}

/* A field that lies `before` bytes into a sample, or `from_end` before the end of other records. */
static uint64_t read_field(const PerfEntry *entry, size_t before, size_t from_end)
{
    Cursor body = body_of(entry);
    cursor_seek(&body, entry->type == PERF_RECORD_SAMPLE ? before : body.size - from_end);
    return cursor_u64(&body);
}

/* perf makes sure that the id lies at the same place in all events' records. */
static const Layout *layout_of(const PerfData *data, const PerfEntry *entry)
{
    const Layout *layouts = (const Layout *)data->layouts->data;
    uint64_t type = layouts[0].sample_type, id = 0;
    if (type & PERF_SAMPLE_IDENTIFIER)
        id = read_field(entry, 0, sizeof id);
    else if (type & PERF_SAMPLE_ID)
        id = read_field(entry, size_of(type, BEFORE_TIME | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR),
                        size_of(type, TRAILER_FROM_ID));
    return &layouts[GPOINTER_TO_UINT(
        g_hash_table_lookup(data->layout_of_id, GSIZE_TO_POINTER(id)))];
}

static bool read_layouts(PerfData *data)
{
    const FileHeader *header = &data->header;
    Cursor table = cursor_slice(&data->file, header->attributes.offset, header->attributes.size);
    if (header->attribute_size < PERF_ATTR_SIZE_VER0 + sizeof(Section))
        return false;
    size_t id_budget = data->file.size / sizeof(uint64_t);
    while (cursor_remaining(&table) > 0) {
        Cursor bytes = cursor_take(&table, header->attribute_size - sizeof(Section));
        struct perf_event_attr attribute = {0};
        cursor_copy(&bytes, &attribute, PERF_ATTR_SIZE_VER0);
        Section section;
        cursor_copy(&table, &section, sizeof section);
        Cursor ids = cursor_slice(&data->file, section.offset, section.size);
        for (; cursor_remaining(&ids) > 0 && id_budget > 0; id_budget--)
            g_hash_table_insert(data->layout_of_id, GSIZE_TO_POINTER(cursor_u64(&ids)),
                                GUINT_TO_POINTER(data->layouts->len));
        Layout layout = {attribute.sample_type, attribute.read_format};
        g_array_append_val(data->layouts, layout);
    }
    return !table.failed && data->layouts->len > 0;
}

ORDER_RISING(compare_times, PerfEntry, it->time);

static bool read_entries(PerfData *data)
{
    Cursor records = cursor_slice(&data->file, data->header.data.offset, data->header.data.size);
    while (cursor_remaining(&records) > 0) {
        struct perf_event_header header;
        cursor_copy(&records, &header, sizeof header);
        Cursor body = cursor_take(&records, (uint64_t)header.size - sizeof header);
        if (records.failed)
            break;
        if (header.type == PERF_RECORD_AUXTRACE)
            cursor_skip(&records, cursor_u64(&body));
        if (header.type >= PERF_RECORD_USER_FIRST)
            continue;
        PerfEntry entry = {0, header.type, header.misc, (uint16_t)body.size, body.data};
        uint64_t type = layout_of(data, &entry)->sample_type;
        if (!(type & PERF_SAMPLE_TID) || !(type & PERF_SAMPLE_TIME))
            continue;
        entry.time =
            read_field(&entry, size_of(type, BEFORE_TIME), size_of(type, TRAILER_FROM_TIME));
        g_array_append_val(data->entries, entry);
    }
    g_array_sort(data->entries, compare_times);
    return !records.failed;
}

PerfData *perf_data_parse(GBytes *contents, GError **error)
{
    g_autoptr(PerfData) data = g_new0(PerfData, 1);
    data->contents = g_bytes_ref(contents);
    data->file = bytes_cursor(contents);
    data->layouts = g_array_new(false, false, sizeof(Layout));
    data->layout_of_id = g_hash_table_new(NULL, NULL);
    data->entries = g_array_new(false, false, sizeof(PerfEntry));
    Cursor start = data->file;
    cursor_copy(&start, &data->header, sizeof data->header);
    if (data->header.magic != FILE_MAGIC || data->header.data.offset < sizeof data->header ||
        !read_layouts(data) || !read_entries(data)) {
        error_set(error, JITSCOPE_ERROR_DAMAGED, "it is not a whole perf.data file");
        return NULL;
    }
    return g_steal_pointer(&data);
}

PerfData *perf_data_open(const char *path, GError **error)
{
    g_autoptr(GBytes) contents = bytes_map_file(path, error);
    PerfData *data = contents ? perf_data_parse(contents, error) : NULL;
    if (!data)
        g_prefix_error(error, "cannot read %s: ", path);
    return data;
}

void perf_data_free(PerfData *data)
{
    if (!data)
        return;
    g_array_unref(data->entries);
    g_hash_table_unref(data->layout_of_id);
    g_array_unref(data->layouts);
    g_bytes_unref(data->contents);
    g_free(data);
}

static bool is_user_mode(const PerfEntry *entry)
{
    return (entry->misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_USER;
}

static bool is_mapping(const PerfEntry *entry)
{
    return entry->type == PERF_RECORD_MMAP || entry->type == PERF_RECORD_MMAP2;
}

static void skip_counter_values(Cursor *body, uint64_t format)
{
    uint64_t counters = format & PERF_FORMAT_GROUP ? cursor_u64(body) : 1;
    cursor_skip(body,
                size_of(format, PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING));
    cursor_array(body, counters,
                 sizeof(uint64_t) + size_of(format, PERF_FORMAT_ID | PERF_FORMAT_LOST));
}

static void replay_sample(const Layout *layout, const PerfEntry *entry, const RecordSink *sink)
{
    uint64_t type = layout->sample_type, frames[RECORD_MAX_FRAMES];
    Record record = {RECORD_SAMPLE, .time = entry->time, .sample = {.period = 1, .frames = frames}};
    Cursor body = body_of(entry);
    cursor_skip(&body, size_of(type, PERF_SAMPLE_IDENTIFIER));
    record.sample.address = type & PERF_SAMPLE_IP ? cursor_u64(&body) : 0;
    record.pid = cursor_u32(&body);
    record.sample.tid = cursor_u32(&body);
    cursor_skip(&body,
                size_of(type, PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR | PERF_SAMPLE_ID |
                                  PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD));
    if (type & PERF_SAMPLE_READ)
        skip_counter_values(&body, layout->read_format);

    /* A sample in the kernel counts at the user-mode instruction where its stack begins. */
    bool found = is_user_mode(entry);
    uint64_t context = 0, depth = 0;
    for (uint64_t left = type & PERF_SAMPLE_CALLCHAIN ? cursor_u64(&body) : 0;
         left > 0 && !body.failed && record.sample.frame_count < RECORD_MAX_FRAMES; left--) {
        uint64_t address = cursor_u64(&body);
        if (address >= (uint64_t)PERF_CONTEXT_MAX) {
            context = address;
        } else if (context == (uint64_t)PERF_CONTEXT_USER && depth++ > 0) {
            frames[record.sample.frame_count++] = address;
        } else if (context == (uint64_t)PERF_CONTEXT_USER && !found) {
            record.sample.address = address;
            found = true;
        }
    }
    if (found && !body.failed)
        record_send(sink, &record);
}

static void replay_mapping(const PerfEntry *entry, const RecordSink *sink)
{
    enum {
        FILE_IDENTITY_AND_FLAGS = 32
    };
    Record record = {RECORD_MAPPING, .time = entry->time};
    Cursor body = body_of(entry);
    record.pid = cursor_u32(&body);
    cursor_skip(&body, sizeof(uint32_t));
    record.mapping.start = cursor_u64(&body);
    record.mapping.size = cursor_u64(&body);
    record.mapping.offset = cursor_u64(&body);
    cursor_skip(&body, entry->type == PERF_RECORD_MMAP2 ? FILE_IDENTITY_AND_FLAGS : 0);
    record.mapping.path = procfs_image_path(cursor_string(&body));
    if (!body.failed && is_user_mode(entry) && !(entry->misc & PERF_RECORD_MISC_MMAP_DATA))
        record_send(sink, &record);
}

void perf_data_replay(const PerfData *data, const RecordSink *sink)
{
    record_send(sink, &(Record){RECORD_EVENT, .event = {.name = "perf"}});
    PerfRecord decoded;
    for (guint i = 0; i < data->entries->len; i++) {
        const PerfEntry *entry = &g_array_index(data->entries, PerfEntry, i);
        if (entry->type == PERF_RECORD_SAMPLE)
            replay_sample(layout_of(data, entry), entry, sink);
        else if (is_mapping(entry))
            replay_mapping(entry, sink);
        else if (perf_record_decode(entry, false, &decoded) == PERF_DECODED_RECORD)
            record_send(sink, &decoded.record);
    }
}

/* The marker borrows the trailer, and so the time, of one of the process's own mappings. */
static void write_marker(Writer *out, const PerfData *data, const PerfEntry *model,
                         const PerfMarker *marker)
{
    size_t trailer = size_of(layout_of(data, model)->sample_type, TRAILER);
    if (trailer > model->size)
        return;
    struct {
        struct perf_event_header header;
        uint32_t pid, tid;
        uint64_t address, size, offset;
    } mapping = {{PERF_RECORD_MMAP, PERF_RECORD_MISC_USER}, marker->pid, marker->pid};
    size_t length = strlen(marker->path), padding = sizeof(uint64_t) - length % sizeof(uint64_t);
    mapping.header.size = sizeof mapping + length + padding + trailer;
    writer_bytes(out, &mapping, sizeof mapping);
    writer_bytes(out, marker->path, length);
    writer_bytes(out, &(uint64_t){0}, padding);
    writer_bytes(out, model->body + model->size - trailer, trailer);
}

static void write_markers(Writer *out, const PerfData *data, const GArray *markers)
{
    g_autoptr(GHashTable) waiting = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < markers->len; i++) {
        PerfMarker *marker = &g_array_index(markers, PerfMarker, i);
        g_hash_table_insert(waiting, GUINT_TO_POINTER(marker->pid), marker);
    }
    for (guint i = 0; i < data->entries->len; i++) {
        const PerfEntry *entry = &g_array_index(data->entries, PerfEntry, i);
        Cursor body = body_of(entry);
        void *marker = NULL;
        if (is_mapping(entry) && g_hash_table_steal_extended(
                                     waiting, GUINT_TO_POINTER(cursor_u32(&body)), NULL, &marker))
            write_marker(out, data, entry, marker);
    }
}

void perf_data_copy_with_markers(const PerfData *data, const GArray *markers, FILE *out)
{
    WRITER_AUTO(added);
    write_markers(&added, data, markers);
    FileHeader header = data->header;
    uint64_t data_end = header.data.offset + header.data.size, shift = added.size;
    header.data.size += shift;

    Cursor rest = cursor_from(&data->file, data_end);
    for (size_t word = 0; word < G_N_ELEMENTS(header.features); word++) {
        for (int left = __builtin_popcountll(header.features[word]); left > 0; left--) {
            writer_u64(&added, cursor_u64(&rest) + shift);
            writer_u64(&added, cursor_u64(&rest));
        }
    }
    fwrite(&header, sizeof header, 1, out);
    fwrite(data->file.data + sizeof header, 1, data_end - sizeof header, out);
    if (added.size > 0)
        fwrite(added.data, 1, added.size, out);
    fwrite(data->file.data + rest.offset + data_end, 1, cursor_remaining(&rest), out);
}
