/* A plan is edited by hand. Whatever passes must be fit for the agent. */
#include "plan/plan.h"
#include "wire/steering.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Plan) plan = plan_parse((const char *)data, size, "plan", &error);
    g_assert_true(!plan != !error);
    if (!plan)
        return 0;
    g_autofree char *flat = plan_flatten(plan);
    RuleSet set;
    g_assert_null(rule_set_parse(&set, flat, strlen(flat)));
    rule_set_clear(&set);
    return 0;
}
