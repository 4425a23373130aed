#include "cli/manual/completion.h"

#include <string.h>

#include "cli/manual/reference.h"

static char *choices_of(const GOptionEntry *option)
{
    return g_strdelimit(g_strdup(option->arg_description), "|", ' ');
}

static void bash_value_print(FILE *out, const GOptionEntry *option)
{
    static const char *const actions[] = {[VALUE_TEXT] = "compopt +o default 2>/dev/null",
                                          [VALUE_FILE] = "compopt -o default 2>/dev/null",
                                          [VALUE_FOLDER] =
                                              "compopt +o default -o dirnames 2>/dev/null",
                                          [VALUE_PROCESS] = "choices=$(cd /proc && echo [0-9]*)"};
    ValueKind kind = reference_value(option);
    if (kind == VALUE_NONE)
        return;
    fprintf(out, "        --%s", option->long_name);
    if (option->short_name)
        fprintf(out, " | -%c", option->short_name);
    g_autofree char *choices = choices_of(option);
    fprintf(out, kind == VALUE_CHOICE ? ") choices='%s' ;;\n" : ") %s ;;\n",
            kind == VALUE_CHOICE ? choices : actions[kind]);
}

static void bash_command_print(FILE *out, const Command *command)
{
    g_autoptr(GArray) options = reference_options(command);
    fprintf(out, "    %s)\n        case $before in\n", command->name);
    for (guint i = 0; i < options->len; i++)
        bash_value_print(out, &g_array_index(options, GOptionEntry, i));
    fputs("        *) [[ $word != -* ]] || choices='", out);
    for (guint i = 0; i < options->len; i++)
        fprintf(out, "%s--%s", i ? " " : "", g_array_index(options, GOptionEntry, i).long_name);
    fputs("' ;;\n        esac ;;\n", out);
}

void completion_print_bash(FILE *out)
{
    fputs("# Completion for jitscope " JITSCOPE_VERSION " in bash\n"
          "_jitscope() {\n"
          "    local word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD - 1]} i\n"
          "    local command=${COMP_WORDS[1]} choices=\n"
          "    for ((i = 2; i < COMP_CWORD; i++)); do\n"
          "        [ \"${COMP_WORDS[i]}\" = -- ] || continue\n"
          "        ! declare -F _command_offset >/dev/null || _command_offset $((i + 1))\n"
          "        return\n"
          "    done\n"
          "    [ \"$before\" != = ] || before=${COMP_WORDS[COMP_CWORD - 2]}\n"
          "    [ \"$word\" != = ] || word=\n"
          "    [ \"$COMP_CWORD\" != 1 ] || command=\n"
          "    case $command in\n"
          "    '') choices='--help --version",
          out);
    for (const Command *const *command = reference_commands; *command; command++)
        fprintf(out, " %s", (*command)->name);
    fputs("' ;;\n", out);
    for (const Command *const *command = reference_commands; *command; command++)
        bash_command_print(out, *command);
    fputs("    esac\n"
          "    mapfile -t COMPREPLY < <(compgen -W \"$choices\" -- \"$word\")\n"
          "}\n"
          "complete -o default -F _jitscope jitscope\n",
          out);
}

/* Brackets and colons divide the parts of a word for _arguments. */
static void zsh_text_append(GString *word, const char *text)
{
    for (; *text; text++)
        g_string_append_printf(word, strchr("[]:\\", *text) ? "\\%c" : "%c", *text);
}

static void zsh_word_print(FILE *out, const char *word)
{
    g_autofree char *quoted = g_shell_quote(word);
    fprintf(out, " \\\n            %s", quoted);
}

static void zsh_option_print(FILE *out, const GOptionEntry *option)
{
    static const char *const actions[] = {[VALUE_TEXT] = ": ",
                                          [VALUE_FILE] = ":_files",
                                          [VALUE_FOLDER] = ":_files -/",
                                          [VALUE_PROCESS] = ":_pids"};
    ValueKind kind = reference_value(option);
    g_autoptr(GString) rest = g_string_new("[");
    zsh_text_append(rest, option->description);
    g_string_append(rest, kind == VALUE_NONE ? "]" : "]:");
    if (kind != VALUE_NONE) {
        g_autofree char *choices = choices_of(option);
        zsh_text_append(rest, option->arg_description);
        g_string_append_printf(rest, kind == VALUE_CHOICE ? ":(%s)" : "%s",
                               kind == VALUE_CHOICE ? choices : actions[kind]);
    }
    bool repeats =
        option->arg == G_OPTION_ARG_STRING_ARRAY || option->arg == G_OPTION_ARG_FILENAME_ARRAY;
    g_autofree char *by_name = g_strconcat(repeats ? "*--" : "--", option->long_name,
                                           kind == VALUE_NONE ? "" : "=", rest->str, NULL);
    zsh_word_print(out, by_name);
    if (!option->short_name)
        return;
    g_autofree char *by_letter =
        g_strdup_printf("%s-%c%s", repeats ? "*" : "", option->short_name, rest->str);
    zsh_word_print(out, by_letter);
}

void completion_print_zsh(FILE *out)
{
    fputs("#compdef jitscope\n"
          "# Completion for jitscope " JITSCOPE_VERSION " in zsh\n"
          "_jitscope() {\n"
          "    local program=${words[(i)--]}\n"
          "    if ((program < CURRENT)); then\n"
          "        shift $program words\n"
          "        ((CURRENT -= program))\n"
          "        _normal\n"
          "        return\n"
          "    elif ((CURRENT == 2)); then\n"
          "        local -a names\n"
          "        set -A names",
          out);
    for (const Command *const *command = reference_commands; *command; command++) {
        g_autofree char *item = g_strconcat((*command)->name, ":", (*command)->summary, NULL);
        zsh_word_print(out, item);
    }
    fputs("\n        _describe command names\n"
          "        return\n"
          "    fi\n"
          "    shift words\n"
          "    ((CURRENT--))\n"
          "    case $words[1] in\n",
          out);
    for (const Command *const *command = reference_commands; *command; command++) {
        g_autoptr(GArray) options = reference_options(*command);
        fprintf(out, "    %s)\n        _arguments '*: :_files'", (*command)->name);
        for (guint i = 0; i < options->len; i++)
            zsh_option_print(out, &g_array_index(options, GOptionEntry, i));
        fputs(" ;;\n", out);
    }
    fputs("    esac\n"
          "}\n"
          "if [[ $funcstack[1] == _jitscope ]]; then _jitscope \"$@\"; "
          "else compdef _jitscope jitscope; fi\n",
          out);
}
