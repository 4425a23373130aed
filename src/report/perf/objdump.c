#include "report/perf/objdump.h"

#include <inttypes.h>
#include <string.h>

#include "report/format/text.h"
#include "symbols/bytes.h"
#include "symbols/source/source_file.h"

typedef struct {
    const JitdumpCode *code;
    const ObjdumpOptions *options;
    const Instruction *instruction;
    char *own_label;
    GString *operand;
    GHashTable *sources; /* path to SourceFile */
} Printer;

/* perf ends a name at its first '>', so type arguments go in square brackets. */
static char *label_new(const char *name)
{
    return g_strdelimit(g_strdelimit(text_safe(name), "<", '['), ">", ']');
}

/* A branch's target is "ADDRESS <name>" with no 0x. Other operands stay numbers. */
static const char *name_target(uint64_t address, void *data)
{
    Printer *printer = data;
    const ObjdumpOptions *options = printer->options;
    if (address != printer->instruction->target)
        return NULL;
    uint64_t offset = address - printer->code->address;
    if (offset < printer->code->size) {
        g_string_printf(printer->operand, "%" PRIx64 " <%s+0x%" PRIx64 ">", options->base + offset,
                        printer->own_label, offset);
        return printer->operand->str;
    }
    g_string_printf(printer->operand, "%" PRIx64, address);
    const char *name = options->namer(address, options->namer_data);
    if (name) {
        g_autofree char *label = label_new(name);
        g_string_append_printf(printer->operand, " <%s>", label);
    }
    return printer->operand->str;
}

static char *source_path(const ObjdumpOptions *options, const char *file)
{
    if (!options->prefix || file[0] != '/')
        return g_strdup(file);
    for (unsigned i = 0; i < options->prefix_strip && strchr(file + 1, '/'); i++)
        file = strchr(file + 1, '/');
    return g_strconcat(options->prefix, file, NULL);
}

static const char *source_line(Printer *printer, const char *path, uint32_t number)
{
    SourceFile *file = g_hash_table_lookup(printer->sources, path);
    if (!file) {
        g_autoptr(GBytes) contents = bytes_map_file(path, NULL);
        file = source_file_new(path, contents);
        g_hash_table_insert(printer->sources, file->path, file);
    }
    return source_file_line(file, number);
}

static void print_source(FILE *out, Printer *printer, const JitdumpLine *line)
{
    g_autofree char *path = source_path(printer->options, line->file);
    if (printer->options->line_numbers)
        text_print(out, TEXT_PLAIN, "%s:%" PRIu32 "\n", path, line->line);
    const char *text = printer->options->source ? source_line(printer, path, line->line) : NULL;
    if (text)
        text_print(out, TEXT_PLAIN, "%s\n", text);
}

static void print_instruction(FILE *out, Printer *printer, const Disasm *disasm, uint32_t index)
{
    const ObjdumpOptions *options = printer->options;
    const Instruction *instruction = printer->instruction = &disasm->instructions[index];
    fprintf(out, "%8" PRIx64 ":\t", options->base + instruction->offset);
    if (options->raw_bytes) {
        for (unsigned i = 0; i < instruction->length; i++)
            fprintf(out, "%02x ", disasm->bytes[instruction->offset + i]);
        fputc('\t', out);
    }
    g_autofree char *text = disasm_text(disasm, index, options->syntax, name_target, printer);
    fputs(text, out);

    uint64_t mentioned = instruction->memory ? instruction->memory : instruction->constant;
    const char *name = mentioned ? options->namer(mentioned, options->namer_data) : NULL;
    if (name) {
        g_autofree char *label = label_new(name);
        fprintf(out, "        # %" PRIx64 " <%s>", mentioned, label);
    }
    fputc('\n', out);
}

void objdump_print(FILE *out, const JitdumpCode *code, const Disasm *disasm,
                   const ObjdumpOptions *options)
{
    g_autofree char *label = label_new(code->name);
    g_autoptr(GString) operand = g_string_new(NULL);
    g_autoptr(GHashTable) sources =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)source_file_free);
    Printer printer = {code, options, NULL, label, operand, sources};

    fprintf(out, "\nDisassembly of section .text:\n\n%016" PRIx64 " <%s>:\n", options->base, label);
    const JitdumpLine *shown = NULL;
    for (uint32_t i = 0; i < disasm->instruction_count; i++) {
        uint32_t offset = disasm->instructions[i].offset;
        if (options->base + offset < options->start || options->base + offset >= options->stop)
            continue;
        const JitdumpLine *line = jitdump_line_at(code, code->address + offset);
        if (line && line != shown)
            print_source(out, &printer, line);
        shown = line;
        print_instruction(out, &printer, disasm, i);
    }
}
