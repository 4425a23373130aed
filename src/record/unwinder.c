/* Two things are learnt from the samples whose copy reaches far enough, for those whose does not:
 * the callers that the chain skips between two of its links, and the rest of the stack above a
 * frame at a certain address, for when the chain has gone astray. */
#include "record/unwinder.h"

#include <string.h>

enum {
    WORD = 8,
    MOST_STUB_WORDS = 3, /* a stub pushes a register or two before it jumps on */
    MOST_LESSONS = 1 << 16,
};

/* The callers that all samples with this key have agreed on. */
typedef struct {
    uint64_t address; /* of the frame that they are above: an address in it, or its Place.method */
    uint64_t mark;    /* for a gap, the chain's next address; for a rest, the frame's top */
    bool taught;
    uint16_t count;
    uint64_t *frames;
} Lesson;

struct Unwinder {
    CodeMap *map;
    GHashTable *gaps, *rests; /* sets of Lesson */
};

typedef struct {
    Unwinder *unwinder;
    const ProcessState *process;
    const SampleRecord *sample;
    uint64_t time;

    uint64_t address; /* in the current frame */
    uint64_t body;    /* where its code begins, if that is managed; else `address` */
    bool interrupted; /* else `address` is a return address */
    uint64_t stack_pointer, frame_pointer; /* 0 once they have left the copy */
    bool on_chain; /* the frame pointer is the link that sample->frames[next] came from */
    uint16_t next;
    uint16_t unlinked; /* how many of the last frames the chain skipped */

    uint64_t *frames;
    uint64_t tops[RECORD_MAX_FRAMES];   /* of the frame that each was read from; 0 if not known */
    uint64_t bodies[RECORD_MAX_FRAMES]; /* likewise, that frame's `body` */
    uint16_t count;
    bool whole; /* the chain, or a lesson, gave the rest */
} Walk;

static guint lesson_hash(const void *pointer)
{
    const Lesson *lesson = pointer;
    return (guint)(lesson->address * 31 + lesson->mark);
}

static gboolean lesson_equal(const void *left, const void *right)
{
    const Lesson *a = left, *b = right;
    return a->address == b->address && a->mark == b->mark;
}

static void lesson_free(void *lesson)
{
    g_free(((Lesson *)lesson)->frames);
    g_free(lesson);
}

static Lesson *lesson_obtain(GHashTable *lessons, uint64_t address, uint64_t mark)
{
    Lesson key = {address, mark};
    Lesson *lesson = g_hash_table_lookup(lessons, &key);
    if (lesson)
        return lesson;
    if (g_hash_table_size(lessons) >= MOST_LESSONS)
        g_hash_table_remove_all(lessons);
    g_hash_table_add(lessons, lesson = g_memdup2(&key, sizeof key));
    return lesson;
}

static void lesson_teach(Lesson *lesson, const uint64_t *frames, uint16_t count)
{
    if (!lesson->taught) {
        lesson->taught = true;
        lesson->count = count;
        lesson->frames = g_memdup2(frames, count * sizeof *frames);
    }
    uint16_t agreed = 0;
    while (agreed < MIN(count, lesson->count) && lesson->frames[agreed] == frames[agreed])
        agreed++;
    lesson->count = agreed;
}

Unwinder *unwinder_new(CodeMap *map)
{
    Unwinder *unwinder = g_new(Unwinder, 1);
    *unwinder = (Unwinder){map, g_hash_table_new_full(lesson_hash, lesson_equal, lesson_free, NULL),
                           g_hash_table_new_full(lesson_hash, lesson_equal, lesson_free, NULL)};
    return unwinder;
}

void unwinder_free(Unwinder *unwinder)
{
    if (!unwinder)
        return;
    g_hash_table_unref(unwinder->gaps);
    g_hash_table_unref(unwinder->rests);
    g_free(unwinder);
}

/* 0 outside the copy. */
static uint64_t walk_read(const Walk *walk, uint64_t address)
{
    const StackCopy *copy = walk->sample->copy;
    Cursor stack = cursor_make(copy->bytes, copy->size);
    cursor_seek(&stack, address - copy->stack_pointer);
    return cursor_u64(&stack);
}

static Place walk_place(const Walk *walk, uint64_t address, bool interrupted)
{
    return code_map_find(walk->unwinder->map, walk->process, address - !interrupted, walk->time);
}

static bool follows_managed_call(Place place, uint64_t address)
{
    return place.kind == PLACE_MANAGED &&
           (!place.code.bytes ||
            frame_follows_call(place.code, (uint32_t)(address - place.code.address)));
}

static bool walk_can_return_to(const Walk *walk, uint64_t address)
{
    Place place = walk_place(walk, address, false);
    return place.kind == PLACE_MANAGED ? follows_managed_call(place, address)
                                       : place.kind != PLACE_NOWHERE;
}

/* Stubs and the linker's trampolines describe no frame, and have none to speak of. */
static FrameRule stub_rule(const Walk *walk, PlaceKind kind)
{
    for (uint32_t top = WORD; top <= MOST_STUB_WORDS * WORD; top += WORD) {
        uint64_t address = walk_read(walk, walk->stack_pointer + top - WORD);
        Place place = walk_place(walk, address, false);
        if (follows_managed_call(place, address) || (top == WORD && place.kind == PLACE_NATIVE))
            return (FrameRule){FRAME_FROM_STACK_POINTER, top};
        if (kind != PLACE_STUB)
            break;
    }
    return (FrameRule){FRAME_CHAINED};
}

static FrameRule walk_rule(const Walk *walk, Place place)
{
    FrameRule rule = {FRAME_CHAINED};
    if (place.kind == PLACE_MANAGED)
        return place.code.bytes
                   ? frame_rule(place.code, (uint32_t)(walk->address - place.code.address),
                                walk->interrupted)
                   : rule;
    if (place.frames && walk->stack_pointer && elf_frames_find(place.frames, place.offset, &rule))
        return rule;
    return walk->interrupted ? stub_rule(walk, place.kind) : rule;
}

static void walk_push(Walk *walk, uint64_t address, uint64_t top)
{
    if (walk->count < RECORD_MAX_FRAMES) {
        walk->tops[walk->count] = top;
        walk->bodies[walk->count] = walk->body;
        walk->frames[walk->count++] = address;
    }
    walk->address = address;
    walk->interrupted = false;
}

static void walk_recall(Walk *walk, const Lesson *lesson)
{
    for (uint16_t i = 0; lesson && i < lesson->count; i++)
        walk_push(walk, lesson->frames[i], 0);
}

/* Ends a walk that has left both the copy and the chain. */
static bool walk_strand(Walk *walk, uint64_t top)
{
    const Lesson *rest = lesson_obtain(walk->unwinder->rests, walk->address, top);
    walk_recall(walk, rest);
    walk->whole = rest->taught;
    return false;
}

/* Each frame that the chain skipped is the caller of the one before it, up to the next link. */
static void gaps_teach(Walk *walk, uint64_t link)
{
    for (uint16_t left = walk->unlinked; left > 0; left--) {
        uint16_t first = (uint16_t)(walk->count - left);
        lesson_teach(lesson_obtain(walk->unwinder->gaps, walk->bodies[first], link),
                     &walk->frames[first], left);
    }
    walk->unlinked = 0;
}

static bool step_along_chain(Walk *walk)
{
    uint64_t link = walk->frame_pointer, top = link ? link + 2 * WORD : 0;
    uint64_t address = walk_read(walk, link + WORD);
    if (walk->on_chain) {
        walk->whole = walk->next >= walk->sample->frame_count;
        if (walk->whole)
            return false;
        address = walk->sample->frames[walk->next++];
        gaps_teach(walk, address);
    } else if (link < walk->stack_pointer) {
        return false;
    } else if (!address) {
        return walk_strand(walk, top);
    }
    walk->frame_pointer = walk_read(walk, link);
    walk->stack_pointer = top;
    walk_push(walk, address, top);
    return true;
}

/* For a frame outside the chain whose return address is not in the copy. */
static bool step_over_gap(Walk *walk, uint64_t method)
{
    uint16_t known = walk->count;
    if (walk->next < walk->sample->frame_count) {
        Lesson key = {walk->body, walk->sample->frames[walk->next]};
        const Lesson *gap = g_hash_table_lookup(walk->unwinder->gaps, &key);
        key.address = method;
        walk_recall(walk, gap || !method ? gap : g_hash_table_lookup(walk->unwinder->gaps, &key));
    }
    walk->unlinked = 0;
    walk->stack_pointer = 0;
    return walk->count > known || step_along_chain(walk);
}

static void step_to(Walk *walk, uint64_t top)
{
    walk->stack_pointer = top;
    walk->unlinked += walk->on_chain && walk->count < RECORD_MAX_FRAMES;
    walk_push(walk, walk_read(walk, top - WORD), top);
}

static bool step_by_stack_pointer(Walk *walk, FrameRule rule)
{
    uint64_t top = walk->stack_pointer + rule.top;
    /* Hand-written code may keep the chain, and yet describe its frame by the stack pointer. */
    if (rule.link == 2 * WORD && walk->frame_pointer == top - rule.link)
        return step_along_chain(walk);
    uint64_t address = walk->stack_pointer ? walk_read(walk, top - WORD) : 0;
    if (!address && !walk->on_chain)
        return walk_strand(walk, top);
    if (!address || rule.top < WORD || !walk_can_return_to(walk, address))
        return walk->on_chain && step_over_gap(walk, 0);
    /* In an epilog the rule may still name a slot that has been popped. */
    if (rule.link && rule.link <= rule.top) {
        uint64_t link = walk_read(walk, top - rule.link);
        walk->on_chain &= link == walk->frame_pointer;
        walk->frame_pointer = link;
    }
    step_to(walk, top);
    return true;
}

static bool step_out_of_osr(Walk *walk, FrameRule rule, uint64_t method)
{
    uint64_t frame = walk->frame_pointer, link = walk_read(walk, frame);
    const StackCopy *copy = walk->sample->copy;
    walk->frame_pointer = link;
    if (walk->on_chain && walk->next < walk->sample->frame_count)
        gaps_teach(walk, walk->sample->frames[walk->next++]);
    for (uint64_t top = frame + rule.top; link && top - copy->stack_pointer <= copy->size;
         top += WORD) {
        if (walk_read(walk, top - 2 * WORD) == link &&
            walk_can_return_to(walk, walk_read(walk, top - WORD))) {
            step_to(walk, top);
            return true;
        }
    }
    return walk->on_chain ? step_over_gap(walk, method) : walk_strand(walk, frame + rule.top);
}

/* A call begins in Tier0 code, which shows the caller that its OSR code will hide. */
static void tier0_teach(const Walk *walk, uint64_t method)
{
    if (!method || !walk->on_chain || walk->next + 1 >= walk->sample->frame_count)
        return;
    const UnalignedAddress *chain = &walk->sample->frames[walk->next];
    lesson_teach(lesson_obtain(walk->unwinder->gaps, method, chain[1]), &(uint64_t){chain[0]}, 1);
}

static bool walk_step(Walk *walk, Place place)
{
    walk->body = place.kind == PLACE_MANAGED ? place.code.address : walk->address;
    FrameRule rule = walk_rule(walk, place);
    switch (rule.kind) {
    case FRAME_FROM_STACK_POINTER:
        return step_by_stack_pointer(walk, rule);
    case FRAME_TAKEN_OVER:
        return step_out_of_osr(walk, rule, place.method);
    default:
        tier0_teach(walk, place.method);
        return step_along_chain(walk);
    }
}

/* Only the rests that a stranded walk has asked for are kept. */
static void rests_teach(const Walk *walk)
{
    GHashTable *rests = walk->unwinder->rests;
    for (uint16_t i = 1; walk->whole && g_hash_table_size(rests) > 0 && i < walk->count; i++) {
        Lesson key = {walk->frames[i - 1], walk->tops[i]};
        Lesson *rest = key.mark ? g_hash_table_lookup(rests, &key) : NULL;
        if (rest)
            lesson_teach(rest, &walk->frames[i], (uint16_t)(walk->count - i));
    }
}

uint16_t unwinder_walk(Unwinder *unwinder, const ProcessState *process, const Record *record,
                       bool whole, uint64_t frames[RECORD_MAX_FRAMES])
{
    const SampleRecord *sample = &record->sample;
    const StackCopy *copy = sample->copy;
    Walk walk = {unwinder,
                 process,
                 sample,
                 record->time,
                 .stack_pointer = copy->stack_pointer,
                 .frame_pointer = copy->frame_pointer,
                 .on_chain = true,
                 .frames = frames};
    while (walk.next < MIN(copy->chain_start, sample->frame_count))
        walk_push(&walk, sample->frames[walk.next++], 0);
    walk.address = walk.count ? walk.address - 1 : sample->address;
    walk.interrupted = true;

    while (walk.count < RECORD_MAX_FRAMES) {
        Place place = walk_place(&walk, walk.address, walk.interrupted);
        if ((!whole && place.kind == PLACE_MANAGED) || !walk_step(&walk, place))
            break;
    }
    rests_teach(&walk);
    return walk.count;
}
