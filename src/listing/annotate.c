/* Runs the steps of annotate_internal.h, and does the small ones: loops, samples and notes. */
#include "listing/annotate.h"

#include "listing/annotate_internal.h"

/* The disassembler lists inner loops first; a listing has them last. */
static int loop_index(const Disasm *disasm, uint32_t loop)
{
    return loop == DISASM_NONE ? LISTING_NONE : (int)(disasm->loop_count - 1 - loop);
}

static void add_instructions(Listing *listing, const Disasm *disasm)
{
    for (uint32_t i = 0; i < disasm->instruction_count; i++) {
        const Instruction *decoded = &disasm->instructions[i];
        bool jumps = decoded->target_index != DISASM_NONE && decoded->flow != FLOW_CALL;
        ListingInstruction instruction = {
            .offset = decoded->offset,
            .size = decoded->length,
            .jump = jumps ? (int)decoded->target_index : LISTING_NONE,
            .line = LISTING_NONE,
            .loop = loop_index(disasm, disasm->blocks[decoded->block].loop),
        };
        g_array_append_val(listing->instructions, instruction);
    }
    for (uint32_t i = disasm->loop_count; i-- > 0;) {
        const Loop *found = &disasm->loops[i];
        ListingLoop loop = {.header = (int)disasm->blocks[found->header].first,
                            .parent = loop_index(disasm, found->parent),
                            .depth = (int)found->depth};
        g_array_append_val(listing->loops, loop);
    }
}

/* The chosen event takes the first column, and the others keep their order. */
static guint event_column(guint event, guint first)
{
    return event == first ? 0 : event + (event < first);
}

/* A sample counts once however deep the recursion: at the innermost call. Callers that come from
 * frame pointers alone are left out, since a skipped one would put its time on the wrong call. */
static bool count_call(const Listing *listing, ListingEvent *event, const Profile *profile,
                       const CodeVersion *code, const Sample *sample)
{
    for (guint depth = 0; sample->unwound && depth < sample->frame_count; depth++) {
        const Frame *frame = profile_frame(profile, sample, depth);
        uint64_t offset = frame->address - 1 - code->start;
        if (frame->code != code || offset >= listing->code_size)
            continue;
        if (!event->called)
            event->called = g_new0(uint64_t, listing->instructions->len);
        event->called[listing_instruction_at(listing, (uint32_t)offset)] += sample->period;
        event->called_total += sample->period;
        return true;
    }
    return false;
}

static void count_samples(Listing *listing, const Profile *profile, const CodeVersion *code,
                          SampleFilter filter)
{
    guint first = filter.event;
    if (first >= profile->events->len)
        return;
    g_array_set_size(listing->events, profile->events->len);
    for (guint i = 0; i < profile->events->len; i++)
        *listing_event(listing, event_column(i, first)) = (ListingEvent){
            .name = listing_keep(listing, g_array_index(profile->events, ProfileEvent, i).name),
            .counts = g_new0(uint64_t, listing->instructions->len)};

    bool sampled = false;
    guint end = sample_filter_end(&filter, profile);
    for (guint i = profile_first_sample_at(profile, filter.from); i < end; i++) {
        const Sample *sample = profile_sample(profile, i);
        filter.event = sample->event;
        if (!sample_filter_accepts(&filter, profile, sample))
            continue;
        ListingEvent *event = listing_event(listing, event_column(sample->event, first));
        event->profile_total += sample->period;
        uint64_t offset = sample->address - code->start;
        if (sample->code == code && offset < listing->code_size) {
            event->counts[listing_instruction_at(listing, (uint32_t)offset)] += sample->period;
            event->total += sample->period;
            event->samples++;
            sampled = true;
        } else {
            sampled |= count_call(listing, event, profile, code, sample);
        }
    }
    if (!sampled)
        g_array_set_size(listing->events, 0);
}

static void add_notes(Listing *listing, const CodeVersion *code, const LineTable *table)
{
    if (!code->method->token && code->tier != TIER_READY_TO_RUN)
        doubts_add(listing->notes, "no-lines",
                   "This method was generated at run time, so it has no source lines.");
    else if (table->entries->len == 0)
        doubts_add(listing->notes, "no-lines",
                   "No IL offsets are known for this code, so it has no source lines.");
    doubts_merge(listing->notes, table->notes);

    bool inlines = tier_is_optimised(code->tier) || code->tier == TIER_1_INSTRUMENTED;
    if (code->tier == TIER_READY_TO_RUN)
        doubts_add(listing->notes, "no-inline-tree",
                   "Precompiled code has no inline tree: "
                   "an inlinee's instructions count for the line that calls it.");
    else if (inlines && code->inline_count == 0 && code->process && code->process->attached)
        doubts_add(listing->notes, "no-inline-tree",
                   "Inlinees are not known in code that was compiled before jitscope attached: "
                   "their instructions count for the line that calls them.");
}

Listing *annotate_code(const Profile *profile, const CodeVersion *code, Catalog *catalog,
                       const AnnotateOptions *options, GError **error)
{
    const AnnotateOptions chosen = options ? *options : (AnnotateOptions){0};
    g_autoptr(Disasm) disasm = code_disassemble(catalog, code, error);
    if (!disasm)
        return NULL;
    g_autoptr(LineTable) table = line_table_new(catalog, code);

    Listing *listing = listing_new(code->method->name, tier_name(code->tier));
    listing->parameters = listing_keep(listing, code->method->signature);
    listing->address = code->start;
    listing->code_size = disasm->size;
    ReadyToRunMethod body;
    Annotation annotation = {.profile = profile,
                             .code = code,
                             .catalog = catalog,
                             .image = code_precompiled_image(catalog, code, &body),
                             .disasm = disasm,
                             .table = table,
                             .syntax = chosen.att_syntax ? DISASM_ATT : DISASM_INTEL,
                             .listing = listing};
    add_instructions(listing, disasm);
    annotate_targets(&annotation);
    if (!chosen.targets_only)
        annotate_texts(&annotation);
    annotate_callees(&annotation);
    if (chosen.targets_only)
        return listing;
    annotate_calls(&annotation);
    annotate_sources(&annotation);
    count_samples(listing, profile, code, chosen.filter);
    add_notes(listing, code, table);
    return listing;
}

/* NULL if there is none, and if overloads share the name. */
static const Method *only_method_named(const Profile *profile, const char *name)
{
    const Method *found = NULL;
    for (guint i = 0; i < profile->methods->len; i++) {
        const Method *method = profile->methods->pdata[i];
        if (method->kind != CODE_MANAGED || method->versions->len == 0 ||
            !g_str_equal(method->name, name))
            continue;
        if (found)
            return NULL;
        found = method;
    }
    return found;
}

const Method *annotate_callee(const Profile *profile, const CodeVersion *code,
                              const ListingInstruction *instruction)
{
    if (!instruction->is_call || !instruction->target || instruction->inferred)
        return NULL;
    const AddressName *name = profile_address_name(profile, code->process, instruction->address);
    if (name && name->function_id)
        return profile_method_by_id(profile, code->process, name->function_id);
    const CodeVersion *entered =
        profile_code_at(profile, code->process, instruction->address, code->load_time);
    if (entered && entered->method->kind == CODE_MANAGED)
        return entered->method;
    /* An import cell gives a name alone. */
    return only_method_named(profile, instruction->target);
}
