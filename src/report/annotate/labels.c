/* Small pieces of text. None is made safe for a terminal here. */
#include "report/annotate/labels.h"

#include <string.h>

enum {
    TARGET_COLUMN = 36
};

const char *label_method(const char *name)
{
    const char *type = name, *member = name;
    int depth = 0;
    for (const char *at = name; *at; at++) {
        depth += (*at == '<') - (*at == '>');
        if (*at == '.' && depth == 0 && at != member) { /* the dot of ".ctor" is part of it */
            type = member;
            member = at + 1;
        }
    }
    return type;
}

const char *label_file(const char *path)
{
    const char *name = path;
    for (const char *at = path; *at; at++)
        if (*at == '/' || *at == '\\')
            name = at + 1;
    return name;
}

char *label_position(const ListingLine *line)
{
    if (!line->file)
        return g_strdup_printf("IL_%04x", line->il_offset);
    return g_strdup_printf("%s:%u", label_file(line->file), line->number);
}

char *label_statement(const ListingLine *line)
{
    g_auto(GStrv) parts = g_strsplit(line->text ? line->text : "", "\n", -1);
    for (char **part = parts; *part; part++)
        g_strstrip(*part);
    return g_strjoinv(" ", parts);
}

char *label_instruction(const ListingInstruction *instruction)
{
    if (!instruction->target ||
        (instruction->is_call && strstr(instruction->text, instruction->target)))
        return g_strdup(instruction->text);
    return g_strdup_printf("%-*s ; %s%s", TARGET_COLUMN, instruction->text,
                           instruction->inferred ? "probably " : "", instruction->target);
}
