/* A subcommand. src/cli/commands/NAME.c defines `const Command command_NAME`, and the build lists
 * it. */
#pragma once

#include <glib.h>
#include <stdbool.h>

enum {
    EXIT_USAGE = 2,
    EXIT_OWN_FAILURE = 125, /* for commands that pass a program's exit status through */
};

typedef struct Command Command;
struct Command {
    const char *name;
    const char *summary;     /* one line, capitalised, with no full stop */
    const char *usage;       /* what follows the options, such as "-- COMMAND..." */
    const char *description; /* paragraphs wrapped at 80 columns, with no final newline */
    const char *examples;    /* lines that start with "  jitscope ", each ending in a newline */
    bool passes_status;      /* failures other than wrong usage exit with EXIT_OWN_FAILURE */
    /* `arguments` starts with the command's name. Returns the exit status, which main replaces
     * if an error is set. */
    int (*run)(const Command *command, char **arguments, GError **error);
};

typedef struct {
    char **words;   /* the arguments that are not options; never NULL after a parse */
    char **program; /* what follows "--", or NULL */
} CommandLine;

/* Parses options, and answers --help. `tables` is a NULL-terminated list of option tables,
 * in which a G_OPTION_ARG_NONE points at a bool. */
bool command_parse(const Command *command, char **arguments, const GOptionEntry *const *tables,
                   CommandLine *line, GError **error);
/* The GOptionEntry items that the command gives to command_parse, which it must call before it
 * does anything else. */
GArray *command_options(const Command *command);
/* For a command that takes no words, or no program: */
bool command_refuse_words(const CommandLine *line, GError **error);
bool command_refuse_program(const CommandLine *line, GError **error);

void command_line_clear(CommandLine *line);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CommandLine, command_line_clear)
