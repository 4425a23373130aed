/* A process's executable is looked at once, when its agent says hello. */
#include "record/single_file.h"

#include <string.h>

#include "host/clock.h"
#include "symbols/assembly.h"
#include "symbols/bundle.h"

typedef struct {
    char *path;
    Bundle *bundle;
} Program;

struct SingleFiles {
    GHashTable *programs; /* pid -> Program */
};

static void program_free(void *pointer)
{
    Program *program = pointer;
    bundle_free(program->bundle);
    g_free(program->path);
    g_free(program);
}

SingleFiles *single_files_new(void)
{
    SingleFiles *programs = g_new(SingleFiles, 1);
    programs->programs = g_hash_table_new_full(NULL, NULL, NULL, program_free);
    return programs;
}

void single_files_free(SingleFiles *programs)
{
    if (!programs)
        return;
    g_hash_table_unref(programs->programs);
    g_free(programs);
}

static void program_examine(SingleFiles *programs, uint32_t pid)
{
    g_autofree char *link = g_strdup_printf("/proc/%u/exe", pid);
    Program *program = g_new(Program, 1);
    *program = (Program){g_file_read_link(link, NULL), bundle_open(link)};
    g_hash_table_insert(programs->programs, GUINT_TO_POINTER(pid), program);
    if (!program->path || !program->bundle)
        g_hash_table_remove(programs->programs, GUINT_TO_POINTER(pid));
}

static void mappings_send(const Record *record, const Assembly *assembly, const RecordSink *sink)
{
    const ModuleMessage *module = &record->agent->module;
    /* They must be later than the kernel's mappings of the same memory, to take their place. */
    uint64_t time = record->agent->time_ns ? record->agent->time_ns : clock_now_ns();
    AssemblySection section;
    for (uint32_t i = 0; !(module->flags & MODULE_FLAT) && assembly_section(assembly, i, &section);
         i++)
        if (section.is_code)
            record_send(sink, &(Record){RECORD_MAPPING, record->pid, time,
                                        .mapping = {module->base + section.rva, section.size,
                                                    section.file_offset, module->path}});
}

/* The caller frees it. NULL if the module is not the program's own. */
static Assembly *assembly_find(const Program *program, const ModuleMessage *module, char **name)
{
    *name = g_path_get_basename(module->path);
    g_autoptr(GBytes) bytes = bundle_read(program->bundle, *name, NULL);
    g_autoptr(Assembly) assembly = bytes ? assembly_open_bytes(bytes, NULL) : NULL;
    bool same = assembly && memcmp(assembly_mvid(assembly), module->mvid, MVID_SIZE) == 0;
    return same ? g_steal_pointer(&assembly) : NULL;
}

void single_files_send(SingleFiles *programs, const Record *record, const RecordSink *sink)
{
    if (record->agent->type == MESSAGE_HELLO)
        program_examine(programs, record->pid);
    const Program *program = g_hash_table_lookup(programs->programs, GUINT_TO_POINTER(record->pid));
    Message message = *record->agent;
    Record mended = *record;
    mended.agent = &message;
    g_autofree char *name = NULL, *path = NULL;
    if (program && message.type == MESSAGE_HELLO &&
        !g_str_has_suffix(message.hello.runtime_path, ".so"))
        message.hello.runtime_path = program->path;
    g_autoptr(Assembly) assembly = program && message.type == MESSAGE_MODULE
                                       ? assembly_find(program, &message.module, &name)
                                       : NULL;
    if (assembly) {
        message.module.path = path = g_build_filename(program->path, name, NULL);
        message.module.flags &= ~(uint32_t)MODULE_IN_MEMORY;
        mappings_send(&mended, assembly, sink);
    }
    record_send(sink, &mended);
}
