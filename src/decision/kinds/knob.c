/* Giving one of the JIT's settings another value, for one method. */
#include "decision/steering.h"
#include "wire/settings.h"

#include <string.h>

static Decision *knob_decision(const Setting *knob, const KnobReport *asked)
{
    g_autofree char *fingerprint = g_strdup_printf("knob:%s=%s", knob->name, knob->value);
    g_autofree char *label = g_strdup_printf("%s (%s=%s)", knob->meaning, knob->name, knob->value);
    Decision *decision = decision_new(fingerprint, label);
    decision->impact = knob->impact;
    if (asked->is_text) {
        decision->hint = g_strdup_printf("DOTNET_%s with the method's name", knob->name);
        return decision;
    }
    guint value = (guint)g_ascii_strtoull(knob->value, NULL, 10);
    decision_add_feature(decision, "value", value);
    decision_add_feature(decision, "default_value", asked->value);
    /* No other setting of the JIT's can be given in a project. */
    if (g_ascii_strcasecmp(knob->name, "JitDisablePGO") == 0)
        decision->remedy = remedy_of_property("TieredPGO", "false");
    /* The runtime reads its variables as hexadecimal. */
    decision->hint = g_strdup_printf(value > 9 ? "DOTNET_%s=0x%x, which affects every method"
                                               : "DOTNET_%s=%x, which affects every method",
                                     knob->name, value);
    return decision;
}

static bool knob_is_in_force(const Setting *knob, const KnobReport *asked)
{
    return asked->is_text ? asked->value != 0
                          : asked->value == g_ascii_strtoll(knob->value, NULL, 10);
}

static void knobs_offer(const Offering *offering, Cursor seen)
{
    for (KnobReport asked = {0};
         knob_report_lay_out(&(Codec){.in = &seen}, &asked), !seen.failed;) {
        g_autofree char *subject = g_strdup_printf("knob:%s=", asked.name);
        for (const Setting *knob = SETTINGS; knob->name; knob++)
            if (g_str_equal(knob->name, asked.name) && !knob_is_in_force(knob, &asked) &&
                !strstr(offering->report->variant, subject))
                g_ptr_array_add(offering->offers, knob_decision(knob, &asked));
    }
}

const Kind knob_kind = {"settings", STAGE_SHAPE, .adding = {"knobs", 1 << 3}, .offer = knobs_offer,
                        .is_safe = setting_is_safe};
