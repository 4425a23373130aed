#include "perf/sampled_code.h"

#include <inttypes.h>
#include <string.h>

#include "listing/annotate.h"
#include "listing/lines.h"
#include "symbols/source/path_map.h"

/* int3, for a stub whose bytes were not seen: perf takes no name without code. */
#define UNSEEN_BYTE 0xcc
#define STUB_PAGE UINT64_C(4096)

typedef struct {
    SampledCode *sampled;
    const Profile *profile;
    Catalog *catalog;
    const char *source_folder;
    GHashTable *paths; /* a SourcePosition's file to the path that perf is given */
    GHashTable *stub_pages;
} Collector;

static void *keep(SampledCode *sampled, void *block)
{
    g_ptr_array_add(sampled->blocks, block);
    return block;
}

/* A UTF-8 copy of the text that was compiled, or NULL. */
static const char *copy_source(Collector *collector, const SourcePosition *position,
                               const char *name)
{
    g_autoptr(GString) text = g_string_new(NULL);
    const char *line;
    for (uint32_t n = 1; (line = catalog_source_line(position->module, position->document, n)); n++)
        g_string_append_printf(text, "%s\n", line);
    if (text->len == 0 || !collector->source_folder)
        return NULL;
    g_autofree char *folder =
        g_strdup_printf("%s/%u", collector->source_folder, g_hash_table_size(collector->paths));
    char *path = keep(collector->sampled, g_build_filename(folder, name, NULL));
    g_mkdir_with_parents(folder, 0700);
    return g_file_set_contents(path, text->str, (gssize)text->len, NULL) ? path : NULL;
}

/* perf shows whatever is at the path. So a file that has changed since the build goes by its bare
 * name, under which its lines are still counted but its text is not found. */
static const char *choose_path(Collector *collector, const SourcePosition *position)
{
    if (catalog_source_is_plain_file(position->module, position->document))
        return position->file;
    g_autofree char *slashed = path_with_slashes(position->file);
    g_autofree char *name = g_path_get_basename(slashed);
    const char *copy = copy_source(collector, position, name);
    if (copy || !g_file_test(position->file, G_FILE_TEST_EXISTS))
        return copy ? copy : position->file;
    SampledCode *sampled = collector->sampled;
    doubts_add(sampled->notes, "source-changed",
               "%s has changed since the build, so perf will "
               "show its line numbers but not its text.",
               position->file);
    return keep(sampled, g_strconcat("/changed-since-build/", name, NULL));
}

static const char *path_for_perf(Collector *collector, const SourcePosition *position)
{
    const char *path = g_hash_table_lookup(collector->paths, position->file);
    if (!path) {
        path = choose_path(collector, position);
        g_hash_table_insert(collector->paths, (char *)position->file, (char *)path);
    }
    return path;
}

static void add_lines(Collector *collector, const CodeVersion *version, JitdumpCode *code)
{
    g_autoptr(LineTable) table = line_table_new(collector->catalog, version);
    JitdumpLine *lines = keep(collector->sampled, g_new(JitdumpLine, table->entries->len + 1));
    guint count = 0;
    for (guint i = 0; i < table->entries->len; i++) {
        const LineEntry *entry = &g_array_index(table->entries, LineEntry, i);
        const SourcePosition *position = line_table_source(table, entry);
        if (!position || entry->native_offset >= version->size)
            continue;
        JitdumpLine line = {version->start + entry->native_offset, position->line,
                            path_for_perf(collector, position)};
        if (count == 0 || line.line != lines[count - 1].line || line.file != lines[count - 1].file)
            lines[count++] = line;
    }
    code->lines = lines;
    code->line_count = count;
}

static void add_names(SampledCode *sampled, const Profile *profile, Catalog *catalog,
                      const CodeVersion *version, ProcessCode *process)
{
    AnnotateOptions options = {.targets_only = true};
    g_autoptr(Listing) listing = annotate_code(profile, version, catalog, &options, NULL);
    for (guint i = 0; listing && i < listing->instructions->len; i++) {
        const ListingInstruction *instruction = listing_instruction(listing, i);
        if (!instruction->target || !instruction->address)
            continue;
        g_autofree char *name =
            g_strconcat(instruction->inferred ? "probably " : "", instruction->target, NULL);
        g_hash_table_insert(process->names, GSIZE_TO_POINTER(instruction->address),
                            g_string_chunk_insert_const(sampled->strings, name));
    }
}

static void process_code_free(void *data)
{
    ProcessCode *process = data;
    g_array_unref(process->codes);
    g_hash_table_unref(process->names);
    g_free(process);
}

static ProcessCode *process_code_for(SampledCode *sampled, uint32_t pid)
{
    for (guint i = sampled->processes->len; i-- > 0;)
        if (((ProcessCode *)sampled->processes->pdata[i])->pid == pid)
            return sampled->processes->pdata[i];
    ProcessCode *process = g_new(ProcessCode, 1);
    *process = (ProcessCode){pid, g_array_new(false, false, sizeof(JitdumpCode)),
                             g_hash_table_new(NULL, NULL)};
    g_ptr_array_add(sampled->processes, process);
    return process;
}

static void add_code(Collector *collector, const CodeVersion *version, uint64_t time)
{
    SampledCode *sampled = collector->sampled;
    ProcessCode *process = process_code_for(sampled, version->process->pid);
    JitdumpCode code = {.time = time,
                        .address = version->start,
                        .size = version->size,
                        .index = process->codes->len,
                        .name = version->method->name,
                        .bytes = version->bytes};
    if (version->method->kind == CODE_MANAGED) {
        code.name = keep(sampled, g_strdup_printf("%s[%s]", code.name, tier_name(version->tier)));
        add_lines(collector, version, &code);
        g_ptr_array_add(sampled->versions, (CodeVersion *)version);
    }
    if (!code.bytes)
        code.bytes = memset(keep(sampled, g_malloc(code.size)), UNSEEN_BYTE, code.size);
    g_array_append_val(process->codes, code);
}

/* A stub of unknown extent is given its whole page, dated so early that any code of known extent
 * in that page takes its own part back. */
static void add_stub_page(Collector *collector, const Sample *sample)
{
    CodeVersion page = {.method = sample->code->method,
                        .process = collector->profile->processes->pdata[sample->process],
                        .start = sample->address / STUB_PAGE * STUB_PAGE,
                        .size = STUB_PAGE};
    if (g_hash_table_add(collector->stub_pages,
                         g_strdup_printf("%u %" PRIx64, sample->process, page.start)))
        add_code(collector, &page, page.process->start_time + 1);
}

static Collector collector_start(const Profile *profile, Catalog *catalog, const char *folder)
{
    SampledCode *sampled = g_new(SampledCode, 1);
    *sampled = (SampledCode){g_ptr_array_new_with_free_func(process_code_free), doubts_new(),
                             g_ptr_array_new_with_free_func(g_free), g_string_chunk_new(4096),
                             g_ptr_array_new()};
    return (Collector){sampled,
                       profile,
                       catalog,
                       folder,
                       g_hash_table_new(NULL, NULL),
                       g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
}

static SampledCode *collector_finish(Collector *collector)
{
    g_hash_table_unref(collector->paths);
    g_hash_table_unref(collector->stub_pages);
    return collector->sampled;
}

SampledCode *sampled_code_new(const Profile *profile, Catalog *catalog, const char *source_folder)
{
    Collector collector = collector_start(profile, catalog, source_folder);
    g_autofree bool *seen = g_new0(bool, profile->code_versions->len + 1);
    for (guint i = 0; i < profile->samples->len; i++) {
        const Sample *sample = profile_sample(profile, i);
        if (sample->code->method->kind == CODE_STUB && !sample->code->process)
            add_stub_page(&collector, sample);
        for (guint depth = 0; depth <= sample->frame_count; depth++) {
            const CodeVersion *version =
                depth ? profile_frame(profile, sample, depth - 1)->code : sample->code;
            CodeKind kind = version->method->kind;
            if (seen[version->index] || !version->process || version->size == 0 ||
                (kind != CODE_MANAGED && kind != CODE_STUB))
                continue;
            seen[version->index] = true;
            add_code(&collector, version, sample->time - 1);
        }
    }
    return collector_finish(&collector);
}

void sampled_code_find_names(SampledCode *sampled, const Profile *profile, Catalog *catalog)
{
    for (guint i = 0; i < sampled->versions->len; i++) {
        const CodeVersion *version = sampled->versions->pdata[i];
        add_names(sampled, profile, catalog, version,
                  process_code_for(sampled, version->process->pid));
    }
}

SampledCode *sampled_code_new_one(const Profile *profile, Catalog *catalog, const CodeVersion *code)
{
    Collector collector = collector_start(profile, catalog, NULL);
    add_code(&collector, code, code->load_time);
    sampled_code_find_names(collector.sampled, profile, catalog);
    return collector_finish(&collector);
}

void sampled_code_free(SampledCode *sampled)
{
    if (!sampled)
        return;
    g_ptr_array_unref(sampled->processes);
    doubts_free(sampled->notes);
    g_ptr_array_unref(sampled->blocks);
    g_ptr_array_unref(sampled->versions);
    g_string_chunk_free(sampled->strings);
    g_free(sampled);
}
