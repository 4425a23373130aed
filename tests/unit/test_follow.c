/* A gain that needs a chain of bold changes, of which the first ones alone cost a little. */
#include "unit.h"

#include "scripted.h"

#include <math.h>

enum {
    OTHERS = 20,
    LINKS = 3
};

static const WorkloadOps *scripted_ops;

/* The first decisions are bold, and each is on offer only beside the one before it. */
static bool build_with_chain(Workload *workload, guint method, const Variant *variant, Build *build,
                             GError **error)
{
    if (!scripted_ops->build(workload, method, variant, build, error))
        return false;
    bool uncovered = true;
    for (guint link = 0; link < LINKS; link++) {
        g_autofree char *fingerprint = g_strdup_printf("inline:%08u=no", link);
        Decision *offer = decision_list_find(build->offers, fingerprint);
        if (offer && !uncovered) {
            g_ptr_array_remove(build->offers, offer);
        } else if (offer) {
            offer->by_default = false;
            offer->impact = 0.9;
        }
        uncovered &= !offer;
    }
    return true;
}

TEST(a_chain_is_followed_though_its_first_links_do_not_pay)
{
    g_autofree Script *script = script_new(0, LINKS + OTHERS);
    script->noise = 0.005;
    script->effects[0] = script->effects[1] = 0.01;
    script->effects[LINKS - 1] = log(0.5);
    for (guint32 seed = 1; seed <= 5; seed++) {
        Scripted *scripted = scripted_new(script, seed);
        WorkloadOps ops = *(scripted_ops = scripted->base.ops);
        ops.build = build_with_chain;
        scripted->base.ops = &ops;
        Exploration *exploration = exploration_new("key", "machine", "script", GOAL_SPEED);
        scripted_spend(scripted, exploration, seed, 30);
        workload_free(&scripted->base);
        g_autoptr(Result) result = result_new(exploration);
        const Study *study = result_method(result, 0)->study;
        guint found = 0;
        while (found < study->experiments->len && script_mask(study, found) != BIT(LINKS) - 1)
            found++;
        assert_in_range(found, 1, 2 * LINKS);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_chain_is_followed_though_its_first_links_do_not_pay),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
