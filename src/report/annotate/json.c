/* A listing as JSON. The arrays refer to each other by offset or by index, with null for none. */
#include "report/annotate/annotate.h"

#include <inttypes.h>

#include "report/format/json.h"

static json_t *json_index(int index)
{
    return index == LISTING_NONE ? json_null() : json_integer(index);
}

static json_t *json_offset(const Listing *listing, int instruction)
{
    return instruction == LISTING_NONE
               ? json_null()
               : json_integer(listing_instruction(listing, instruction)->offset);
}

static void set_position(json_t *object, const Listing *listing, int index)
{
    const ListingLine *line = listing_source_line(listing, index);
    json_object_set_new(object, "file", json_text(line ? line->file : NULL));
    json_object_set_new(object, "line", line ? json_integer(line->number) : json_null());
}

static json_t *events_json(const Listing *listing)
{
    json_t *events = json_array();
    for (guint i = 0; i < listing->events->len; i++) {
        const ListingEvent *event = listing_event(listing, i);
        double share = (double)event->total / (double)MAX(event->profile_total, 1);
        double called = (double)event->called_total / (double)MAX(event->profile_total, 1);
        json_array_append_new(events, json_pack("{so sI sf sf}", "name", json_text(event->name),
                                                "samples", (json_int_t)event->samples, "share",
                                                share, "total_share", share + called));
    }
    return events;
}

static json_t *frames_json(const Listing *listing)
{
    g_autofree double *shares = listing_frame_shares(listing, 0);
    json_t *frames = json_array();
    for (guint i = 0; i < listing->frames->len; i++) {
        const ListingFrame *frame = listing_frame(listing, i);
        json_t *object =
            json_pack("{so so sb sf}", "name", json_text(frame->name), "parent",
                      json_index(frame->parent), "folded", frame->folded, "share", shares[i]);
        set_position(object, listing, frame->call_line);
        json_array_append_new(frames, object);
    }
    return frames;
}

static json_t *lines_json(const Listing *listing)
{
    g_autofree double *own = listing_source_shares(listing, 0, false);
    g_autofree double *total = listing_source_shares(listing, 0, true);
    json_t *lines = json_array();
    for (guint i = 0; i < listing->sources->len; i++) {
        const ListingSource *source = listing_source(listing, i);
        json_array_append_new(lines,
                              json_pack("{so sI sf sf so}", "file", json_text(source->file), "line",
                                        (json_int_t)source->number, "share", own[i], "total_share",
                                        total[i], "text", json_text(source->text)));
    }
    return lines;
}

static json_t *instruction_json(const Listing *listing, int index)
{
    static const char *const PARTS[] = {
        [LISTING_BODY] = "body", [LISTING_PROLOG] = "prolog", [LISTING_EPILOG] = "epilog"};
    const ListingInstruction *instruction = listing_instruction(listing, index);
    json_t *object =
        json_pack("{sI so so sf}", "offset", (json_int_t)instruction->offset, "text",
                  json_text(instruction->text), "target", json_text(instruction->target), "share",
                  listing_share(listing, 0, index));
    json_object_set_new(object, "total_share", json_real(listing_total_share(listing, 0, index)));
    set_position(object, listing, instruction->line);

    const ListingLine *line =
        instruction->line == LISTING_NONE ? NULL : listing_line(listing, instruction->line);
    json_object_set_new(object, "frame", json_integer(line ? line->frame : 0));
    json_object_set_new(object, "il_offset",
                        line ? json_integer(instruction->il_offset) : json_null());
    json_object_set_new(object, "target_inferred", json_boolean(instruction->inferred));
    json_object_set_new(object, "part", json_string(PARTS[instruction->part]));
    json_object_set_new(object, "jump", json_offset(listing, instruction->jump));
    json_object_set_new(object, "loop", json_index(instruction->loop));
    if (listing->events->len > 1) {
        json_t *shares = json_array();
        for (guint event = 0; event < listing->events->len; event++)
            json_array_append_new(shares, json_real(listing_share(listing, event, index)));
        json_object_set_new(object, "event_shares", shares);
    }
    return object;
}

static json_t *loops_json(const Listing *listing)
{
    g_autofree double *shares = listing_loop_shares(listing, 0);
    json_t *loops = json_array();
    for (guint i = 0; i < listing->loops->len; i++) {
        const ListingLoop *loop = listing_loop(listing, i);
        json_array_append_new(loops, json_pack("{so so si sf}", "header",
                                               json_offset(listing, loop->header), "parent",
                                               json_index(loop->parent), "depth", loop->depth,
                                               "share", shares[i]));
    }
    return loops;
}

static json_t *regions_json(const Listing *listing)
{
    g_autoptr(GArray) found = listing_hot_regions(listing);
    json_t *regions = json_array();
    for (guint i = 0; i < found->len; i++) {
        const ListingRegion *region = &g_array_index(found, ListingRegion, i);
        json_array_append_new(
            regions, json_pack("{so so sf}", "first", json_offset(listing, region->first), "last",
                               json_offset(listing, region->last), "share", region->share));
    }
    return regions;
}

static json_t *findings_json(const Listing *listing)
{
    json_t *findings = json_array();
    for (guint i = 0; i < listing->remarks->len; i++) {
        const ListingRemark *remark = listing_remark(listing, i);
        json_array_append_new(
            findings,
            json_pack("{si ss sf ss so so so so so}", "number", (int)remark->number, "kind",
                      remark->kind, "share", remark->share, "certainty",
                      remark->is_certain ? "certain" : "likely", "offset",
                      json_offset(listing, remark->instruction), "file", json_text(remark->file),
                      "line", remark->file ? json_integer(remark->line) : json_null(), "text",
                      json_text(remark->text), "remedy", json_text(remark->remedy)));
    }
    return findings;
}

json_t *annotate_json(const Listing *listing)
{
    g_autoptr(GPtrArray) inlinees = listing_inlinee_names(listing);
    json_t *instructions = json_array();
    for (int i = 0; i < (int)listing->instructions->len; i++)
        json_array_append_new(instructions, instruction_json(listing, i));

    json_t *document = json_document_new();
    json_object_set_new(document, "method", json_text(listing->method));
    json_object_set_new(document, "signature", json_text(listing->parameters));
    json_object_set_new(document, "tier", json_text(listing->tier));
    json_object_set_new(document, "address", json_sprintf("0x%" PRIx64, listing->address));
    json_object_set_new(document, "code_size", json_integer(listing->code_size));
    json_object_set_new(document, "events", events_json(listing));
    json_set_doubts(document, "note", listing->notes);
    json_object_set_new(document, "findings", findings_json(listing));
    json_object_set_new(document, "inlinees", json_texts(inlinees));
    json_object_set_new(document, "frames", frames_json(listing));
    json_object_set_new(document, "loops", loops_json(listing));
    json_object_set_new(document, "regions", regions_json(listing));
    json_object_set_new(document, "lines", lines_json(listing));
    json_object_set_new(document, "instructions", instructions);
    return document;
}
