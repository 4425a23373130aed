/* Stands in for objdump under `perf annotate --objdump=`. Its arguments are objdump's own, so
 * they are read with getopt, as objdump reads them. */
#include <getopt.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/command.h"
#include "host/error.h"
#include "perf/generated_code.h"
#include "report/format/text.h"
#include "report/perf/objdump.h"

enum {
    OPTION_START = 256,
    OPTION_STOP,
    OPTION_RAW,
    OPTION_NO_RAW,
    OPTION_PREFIX,
    OPTION_PREFIX_STRIP,
};

static bool parse_number(const char *text, uint64_t *value, GError **error)
{
    char *end = NULL;
    *value = g_ascii_strtoull(text, &end, 0);
    return (end != text && !*end) ||
           error_set(error, JITSCOPE_ERROR_USAGE, "'%s' is not a number such as 0x80", text);
}

static bool parse_options(char **arguments, ObjdumpOptions *options, GError **error)
{
    static const struct option known[] = {
        {"start-address", required_argument, NULL, OPTION_START},
        {"stop-address", required_argument, NULL, OPTION_STOP},
        {"show-raw-insn", no_argument, NULL, OPTION_RAW},
        {"no-show-raw-insn", no_argument, NULL, OPTION_NO_RAW},
        {"prefix", required_argument, NULL, OPTION_PREFIX},
        {"prefix-strip", required_argument, NULL, OPTION_PREFIX_STRIP},
        {"disassembler-options", required_argument, NULL, 'M'},
        {"line-numbers", no_argument, NULL, 'l'},
        {"source", no_argument, NULL, 'S'},
        {NULL},
    };
    uint64_t strip = 0;
    bool parsed = true;
    opterr = 0;
    for (int option, count = (int)g_strv_length(arguments);
         parsed && (option = getopt_long(count, arguments, "+M:lSdC", known, NULL)) != -1;) {
        if (option == OPTION_START || option == OPTION_STOP)
            parsed = parse_number(optarg, option == OPTION_START ? &options->start : &options->stop,
                                  error);
        else if (option == OPTION_RAW || option == OPTION_NO_RAW)
            options->raw_bytes = option == OPTION_RAW;
        else if (option == OPTION_PREFIX)
            options->prefix = optarg;
        else if (option == OPTION_PREFIX_STRIP)
            parsed = parse_number(optarg, &strip, error);
        else if (option == 'M')
            options->syntax = strstr(optarg, "intel") ? DISASM_INTEL : DISASM_ATT;
        options->line_numbers |= option == 'l';
        options->source |= option == 'S';
    }
    options->prefix_strip = strip;
    return parsed;
}

static bool disassemble(const char *file, ObjdumpOptions *options, GError **error)
{
    g_autoptr(GeneratedCode) found =
        generated_code_find(file, options->start, options->stop, error);
    if (!found)
        return false;
    const JitdumpCode *code = found->code;
    g_autoptr(Disasm) disasm = disasm_new(code->bytes, code->size, code->address, error);
    if (!disasm)
        return false;
    options->base = found->base;
    options->namer = generated_code_name;
    options->namer_data = found;
    printf("\n");
    text_print(stdout, TEXT_PLAIN, "%s:     file format elf64-x86-64\n", file);
    objdump_print(stdout, code, disasm, options);
    return true;
}

static int run(const Command *command, char **arguments, GError **error)
{
    guint count = g_strv_length(arguments);
    const char *file = arguments[count - 1];
    if (count < 2) {
        error_set(error, JITSCOPE_ERROR_USAGE, "name the file to disassemble");
        return EXIT_USAGE;
    }
    if (g_str_equal(file, "--help") || (count == 2 && g_str_equal(file, "-h"))) {
        g_auto(CommandLine) line = {0};
        return !command_parse(command, arguments, NULL, &line, error);
    }
    if (!generated_code_serves(file)) {
        arguments[0] = "objdump";
        execvp(arguments[0], arguments);
        return !error_set_errno(error, "cannot run objdump, which is in the package binutils");
    }

    ObjdumpOptions options = {.stop = UINT64_MAX, .syntax = DISASM_ATT, .raw_bytes = true};
    if (!parse_options(arguments, &options, error) || disassemble(file, &options, error))
        return EXIT_SUCCESS;
    /* perf, which sets this variable, hides our stderr and drops our output if we fail. */
    if (g_getenv("PERF_BUILDID_DIR")) {
        text_print(stdout, TEXT_PLAIN, "jitscope objdump says\n%s\n", (*error)->message);
        g_clear_error(error);
    }
    return EXIT_SUCCESS;
}

const Command command_objdump = {
    .name = "objdump",
    .summary = "Disassemble JIT-compiled code for perf annotate",
    .usage = "FILE",
    .description =
        "Also installed as jitscope-objdump, for `perf annotate --objdump=jitscope-objdump`.\n"
        "When FILE is a perf-PID.map or a jitted-PID-N.so, the code comes from the\n"
        "jit-PID.dump beside it. Any other FILE is handed to the real objdump.\n"
        "\n"
        "It takes objdump's --start-address, --stop-address, -M intel, -l, -S, --prefix,\n"
        "--prefix-strip and --no-show-raw-insn, and passes over its other options.",
    .examples = "  export DOTNET_PerfMapEnabled=1 DOTNET_PerfMapStubGranularity=2\n"
                "  DOTNET_EnableWriteXorExecute=0 perf record dotnet app.dll\n"
                "  perf annotate --objdump=jitscope-objdump\n",
    .run = run,
};
