/* A variant is two sorted lists of strings: its changes, and the CSE candidates that it holds back
 * (see Decision.held). Its text is the changes joined by commas, then "hold=ID.ID..." if any. */
#include "decision/decision.h"

#include "host/error.h"
#include "wire/steering.h"

#include <string.h>

struct Variant {
    GPtrArray *changes;
    GPtrArray *held;
    char *text; /* made on demand */
};

Variant *variant_new(void)
{
    Variant *variant = g_new0(Variant, 1);
    variant->changes = g_ptr_array_new_with_free_func(g_free);
    variant->held = g_ptr_array_new_with_free_func(g_free);
    return variant;
}

Variant *variant_copy(const Variant *variant)
{
    Variant *copy = variant_new();
    variant_merge(copy, variant);
    return copy;
}

void variant_free(Variant *variant)
{
    if (!variant)
        return;
    g_ptr_array_unref(variant->changes);
    g_ptr_array_unref(variant->held);
    g_free(variant->text);
    g_free(variant);
}

/* Keeps the list sorted, with one item for each subject: the text up to and including any '='. */
static void list_put(GPtrArray *list, const char *item)
{
    size_t subject = strcspn(item, "=") + 1;
    guint at = list->len;
    while (at > 0 && strncmp(list->pdata[at - 1], item, subject) > 0)
        at--;
    char *copy = g_strdup(item);
    if (at > 0 && strncmp(list->pdata[at - 1], item, subject) == 0)
        g_ptr_array_remove_index(list, --at);
    g_ptr_array_insert(list, (gint)at, copy);
}

static void variant_hold(Variant *variant, const char *candidates)
{
    g_auto(GStrv) ids = g_strsplit(candidates, STEERING_HOLD_SEPARATOR, -1);
    for (char **id = ids; *id; id++)
        list_put(variant->held, *id);
}

void variant_add(Variant *variant, const Decision *decision)
{
    list_put(variant->changes, decision->fingerprint);
    if (decision->held)
        variant_hold(variant, decision->held);
    g_clear_pointer(&variant->text, g_free);
}

void variant_merge(Variant *variant, const Variant *other)
{
    for (guint i = 0; i < other->changes->len; i++)
        list_put(variant->changes, other->changes->pdata[i]);
    for (guint i = 0; i < other->held->len; i++)
        list_put(variant->held, other->held->pdata[i]);
    g_clear_pointer(&variant->text, g_free);
}

/* With no CSE changed, nothing tempts the JIT, and the variant must equal one that never held. */
static void variant_release_idle_holds(Variant *variant)
{
    for (guint i = 0; i < variant->changes->len; i++)
        if (decision_kind_of(variant->changes->pdata[i]) == DECISION_CSE)
            return;
    g_ptr_array_set_size(variant->held, 0);
}

guint variant_size(const Variant *variant)
{
    return variant->changes->len;
}

const char *variant_change(const Variant *variant, guint index)
{
    return variant->changes->pdata[index];
}

static void list_join(GString *text, const GPtrArray *list, const char *separator)
{
    for (guint i = 0; i < list->len; i++) {
        if (i > 0)
            g_string_append(text, separator);
        g_string_append(text, list->pdata[i]);
    }
}

const char *variant_text(const Variant *variant)
{
    if (variant->text)
        return variant->text;
    GString *text = g_string_new(NULL);
    list_join(text, variant->changes, ",");
    if (variant->held->len > 0)
        g_string_append(text, "," STEERING_HOLD);
    list_join(text, variant->held, STEERING_HOLD_SEPARATOR);
    /* The text is a cache, so filling it does not change the variant. */
    return ((Variant *)variant)->text = g_string_free(text, false);
}

static bool item_is_well_formed(const char *item)
{
    const char *value = strchr(item, '=');
    if (!value || value == item || !value[1] || strchr(value + 1, '='))
        return false;
    for (; *item; item++)
        if (!g_ascii_isgraph(*item))
            return false;
    return true;
}

Variant *variant_parse(const char *text, GError **error)
{
    g_autoptr(Variant) variant = variant_new();
    g_auto(GStrv) items = g_strsplit(text, ",", STEERING_MAX_CHANGES + 1);
    for (char **item = items; *item; item++) {
        if (!item_is_well_formed(*item) || strlen(*item) > STEERING_MAX_CHANGE_TEXT) {
            error_set(error, JITSCOPE_ERROR_DAMAGED,
                      "\"%.80s\" is not a change: expected KIND:SUBJECT=VALUE", *item);
            return NULL;
        }
        if (g_str_has_prefix(*item, STEERING_HOLD))
            variant_hold(variant, *item + strlen(STEERING_HOLD));
        else
            list_put(variant->changes, *item);
    }
    variant_release_idle_holds(variant);
    return g_steal_pointer(&variant);
}
