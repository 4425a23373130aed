/* Settings for one method, which a copy of the JIT is started with. */
#include "agent.h"
#include "steer/copies.h"
#include "wire/settings.h"

static void knob_prepare(void)
{
    if (!steer.layout)
        jit_give_up(DECISION_KNOB,
                    "The JIT of .NET %s is not recognised, so its settings cannot be varied.",
                    steer.image.version);
}

static void knob_probe(void)
{
    if (!(agent.watch & WATCH_NO_KNOBS) && !copy_first())
        jit_give_up(DECISION_KNOB, NO_COPY);
}

/* The variable may have been printed when more settings were taken for safe. */
static bool knob_admits(const Change *change, ModuleId module, Writer *why_not)
{
    (void)module;
    if (setting_is_safe(change->subject, change->value))
        return true;
    writer_format(why_not, "%s=%s " SETTING_IS_UNSAFE, change->subject, change->value);
    return false;
}

static bool knob_needs_copy(const Rule *rule)
{
    return rule_has(rule, DECISION_KNOB);
}

static bool knob_judge(const Compile *compile, size_t index, Writer *why_not)
{
    if (!compile->met[index])
        writer_format(why_not, "This JIT has no setting %s.",
                      compile->match.rule->changes[index].subject);
    return compile->met[index];
}

/* The first copy's list never changes. */
static void knob_report(const Compile *compile, Writer *out)
{
    bool listed = !jit_obstacle(DECISION_KNOB) && !compile->match.rule->spares_copy;
    const JitCopy *copy = listed ? copy_first() : NULL;
    uint32_t count = 0;
    const KnobReport *knobs = copy ? copy_knobs(copy, &count) : NULL;
    for (uint32_t i = 0; i < count; i++)
        knob_report_lay_out(&(Codec){.out = out}, (KnobReport *)&knobs[i]);
}

const KindHooks knob_hooks = {.lasting = true,
                              .prepare = knob_prepare,
                              .probe = knob_probe,
                              .admits = knob_admits,
                              .needs_copy = knob_needs_copy,
                              .judge = knob_judge,
                              .report = knob_report};
