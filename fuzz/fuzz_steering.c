/* The same bytes as rules, as a variant, and as each of the agent's steering reports. */
#include "decision/steering.h"
#include "report/format/json.h"
#include "wire/steering.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void variant_try(const uint8_t *data, size_t size)
{
    g_autofree char *text = g_strndup((const char *)data, size);
    g_autoptr(Variant) variant = variant_parse(text, NULL);
    g_autoptr(Variant) again = variant ? variant_parse(variant_text(variant), NULL) : NULL;
    if (again)
        g_assert_cmpstr(variant_text(again), ==, variant_text(variant));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    RuleSet set;
    rule_set_parse(&set, (const char *)data, size);
    rule_set_clear(&set);
    variant_try(data, size);
    jit_identity_free(jit_identity_decode(cursor_make(data, size)));

    g_autoptr(Compilation) compilation = compilation_decode(cursor_make(data, size), NULL);
    g_autoptr(GPtrArray) offers =
        compilation ? compilation_offers(compilation, NULL, 0, NULL) : NULL;
    for (guint i = 0; offers && i < offers->len; i++)
        json_decref(decision_to_json(offers->pdata[i]));
    return 0;
}
