#include "diff/result.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "host/format.h"
#include "host/secrets.h"

const char *basis_name(Basis basis)
{
    static const char *const names[] = {[BASIS_UNKNOWN] = "unknown",
                                        [BASIS_IL] = "il-changed",
                                        [BASIS_COMPILED] = "compiled-differently",
                                        [BASIS_SAME] = "same-code"};
    return names[basis];
}

const char *gate_name(Gate gate)
{
    static const char *const names[] = {
        [GATE_PASSED] = "passed", [GATE_UNCLEAR] = "unclear", [GATE_FAILED] = "failed"};
    return names[gate];
}

void method_delta_clear(MethodDelta *method)
{
    g_array_unref(method->changes);
    for (Side side = 0; side < SIDES; side++) {
        listing_free(method->listings[side]);
        g_free(method->own[side]);
    }
}

Difference *difference_new(const char *name, DifferenceStatus status)
{
    Difference *difference = g_new(Difference, 1);
    *difference = (Difference){.name = g_strdup(name),
                               .status = status,
                               .ratio = {NAN, NAN, NAN},
                               .medians = {NAN, NAN},
                               .unit = "",
                               .deciding_budget_s = NAN,
                               .total = NAN,
                               .methods = g_array_new(false, false, sizeof(MethodDelta)),
                               .flame = g_array_new(false, false, sizeof(FlameFrame)),
                               .doubts = doubts_new(),
                               .strings = g_string_chunk_new(BUFSIZ)};
    g_array_set_clear_func(difference->methods, (GDestroyNotify)method_delta_clear);
    return difference;
}

void difference_free(Difference *difference)
{
    if (!difference)
        return;
    g_free(difference->name);
    g_free(difference->failure);
    g_array_unref(difference->methods);
    g_array_unref(difference->flame);
    doubts_free(difference->doubts);
    g_string_chunk_free(difference->strings);
    g_free(difference);
}

double difference_rest(const Difference *difference)
{
    double rest = difference->total - 1;
    for (guint i = 0; i < difference->methods->len; i++)
        rest -= method_delta_part(difference_method(difference, i));
    return rest;
}

const char *difference_keep(Difference *difference, const char *text)
{
    return text ? g_string_chunk_insert_const(difference->strings, text) : NULL;
}

const char *difference_text(Difference *difference, const char *format, ...)
{
    g_autofree char *text = FORMAT_ARGUMENTS(format);
    return difference_keep(difference, text);
}

Diff *diff_new(void)
{
    Diff *diff = g_new0(Diff, 1);
    diff->differences = g_ptr_array_new_with_free_func((GDestroyNotify)difference_free);
    return diff;
}

void diff_free(Diff *diff)
{
    if (!diff)
        return;
    for (Side side = 0; side < SIDES; side++)
        g_free(diff->labels[side]);
    g_ptr_array_unref(diff->differences);
    g_free(diff);
}

Gate diff_gate(const Diff *diff)
{
    Gate worst = GATE_NONE;
    for (guint i = 0; i < diff->differences->len; i++)
        worst = MAX(worst, ((const Difference *)diff->differences->pdata[i])->gate);
    return worst;
}

/* The variables before a command would pass for its program, which is shown. */
static char *command_mask(Secrets *secrets, const char *command)
{
    g_auto(GStrv) words = NULL;
    if (!g_shell_parse_argv(command, NULL, &words, NULL) || !strchr(words[0], '='))
        return secrets_mask_command(secrets, command);
    g_autoptr(GString) rest = g_string_new(NULL);
    GString *masked = g_string_new(NULL);
    for (char **word = words; *word; word++) {
        const char *equals = rest->len ? NULL : strchr(*word, '=');
        g_autofree char *quoted = g_shell_quote(*word);
        if (equals) {
            secrets_add(secrets, equals + 1);
            g_string_append_printf(masked, "%.*s=" SECRET_MASK " ", (int)(equals - *word), *word);
        } else {
            g_string_append_printf(rest, "%s%s", rest->len ? " " : "",
                                   strpbrk(*word, " \t\n'\"\\") ? quoted : *word);
        }
    }
    g_autofree char *program = secrets_mask_command(secrets, rest->str);
    return g_string_free(g_string_append(masked, program), false);
}

void diff_hide_secrets(Diff *diff, bool has_commands)
{
    g_autoptr(Secrets) secrets = secrets_new();
    for (Side side = 0; has_commands && side < SIDES; side++) {
        g_autofree char *plain = diff->labels[side];
        diff->labels[side] = command_mask(secrets, plain);
    }
    for (guint i = 0; i < diff->differences->len; i++) {
        Difference *difference = diff->differences->pdata[i];
        secrets_hide(secrets, &difference->failure);
        for (guint doubt = 0; doubt < difference->doubts->len; doubt++)
            secrets_hide(secrets, &difference->doubts->items[doubt].text);
    }
}
