#include "explain/place.h"

#include <string.h>

#include "listing/lines_calls.h"

/* A listing names its frames, and overloads share their assembly. */
const Method *body_frame_method(const Body *body, int frame)
{
    const CodeVersion *code = body->code;
    const char *name = listing_frame(body->listing, frame)->name;
    for (uint32_t node = 1; frame > 0 && node < code->inline_count; node++)
        if (code->inlines[node].method && g_str_equal(code->inlines[node].method->name, name))
            return code->inlines[node].method;
    return frame == 0 ? code->method : NULL;
}

/* Code that belongs to no statement goes with the one before it, or else with the first. */
static int instruction_line(const Listing *listing, int instruction)
{
    while (instruction > 0 && listing_instruction(listing, instruction)->line == LISTING_NONE)
        instruction--;
    while (instruction + 1 < (int)listing->instructions->len &&
           listing_instruction(listing, instruction)->line == LISTING_NONE)
        instruction++;
    return listing_instruction(listing, instruction)->line;
}

static int line_frame(const Listing *listing, int line)
{
    return line == LISTING_NONE ? 0 : listing_line(listing, line)->frame;
}

int body_frame_at(const Body *body, int instruction)
{
    return line_frame(body->listing, instruction_line(body->listing, instruction));
}

const Method *body_method_at(Analysis *analysis, Body *body, int instruction)
{
    return body_listing(analysis, body) ? body_frame_method(body, body_frame_at(body, instruction))
                                        : NULL;
}

/* The compiler's stub that starts an iterator or an async method has no lines: its caller's do. */
static bool method_has_no_source(Analysis *analysis, const Method *method)
{
    CatalogModule *module = method_catalog_module(analysis->catalog, method);
    const GArray *points = module ? catalog_sequence_points(module, method->token) : NULL;
    return points && points->len == 0;
}

/* NULL without a PDB. Its strings are the catalog's. */
static const ListingLine *method_first_line(Analysis *analysis, const Method *method)
{
    ListingLine *line = g_hash_table_lookup(analysis->first_lines, method);
    CatalogModule *module = line ? NULL : method_catalog_module(analysis->catalog, method);
    const GArray *points = module ? catalog_sequence_points(module, method->token) : NULL;
    for (guint i = 0; points && i < points->len && !line; i++) {
        const SequencePoint *point = &g_array_index(points, SequencePoint, i);
        if (point->hidden)
            continue;
        line = g_new(ListingLine, 1);
        *line = (ListingLine){.file = catalog_source_path(module, point->document),
                              .number = point->line,
                              .text = catalog_source_line(module, point->document, point->line)};
        g_hash_table_insert(analysis->first_lines, (void *)method, line);
    }
    return line;
}

/* Walks out of the inlinees around an instruction to the first that is the user's. */
static bool place_in_listing(Analysis *analysis, Body *body, int instruction, Place *place)
{
    const Listing *listing = body->listing;
    int line = instruction_line(listing, instruction);
    for (int frame = line_frame(listing, line); frame != LISTING_NONE;) {
        const Method *method = body_frame_method(body, frame);
        if ((frame == 0 ? body->own : ownership_includes(analysis->ownership, method)) &&
            !method_has_no_source(analysis, method)) {
            /* Where the call of an inlinee is not known, the last line before it stands in. */
            for (int i = instruction; line == LISTING_NONE && i >= 0; i--) {
                int before = listing_instruction(listing, i)->line;
                line = line_frame(listing, before) == frame ? before : LISTING_NONE;
            }
            place->method = method;
            if (line == LISTING_NONE)
                place->line = method_first_line(analysis, method);
            else if (listing_line(listing, line)->file)
                place->line = listing_line(listing, line);
            return true;
        }
        if (method && method->role == ROLE_NONE) {
            place->through = method->name;
            place->is_inlined = true;
        }
        line = listing_frame(listing, frame)->call_line;
        frame = listing_frame(listing, frame)->parent;
    }
    return false;
}

bool body_is_own_at(Analysis *analysis, Body *body, int instruction)
{
    return body->own || (body->has_own && body_listing(analysis, body) &&
                         place_in_listing(analysis, body, instruction, &(Place){0}));
}

static bool place_in_body(Analysis *analysis, const Site *site, int instruction, Place *place)
{
    Body *body = site->body;
    bool wanted = body->listed || !analysis_is_slight(analysis, body->nearest);
    const Listing *listing = wanted ? body_listing(analysis, body) : NULL;
    place->body = body;
    place->offset = site->offset;
    place->method = body->code->method;
    if (listing && instruction == LISTING_NONE)
        instruction = listing_instruction_at(listing, site->offset);
    if (!listing || instruction == LISTING_NONE)
        return body->own;
    place->offset = listing_instruction(listing, instruction)->offset;
    return place_in_listing(analysis, body, instruction, place);
}

Place place_find(Analysis *analysis, const Trace *trace, guint depth, int instruction)
{
    Place foreign = {.trace = trace};
    const char *through = NULL;
    for (guint i = depth; i < trace->depth; i++) {
        const Site *site = trace->sites[i];
        const Method *method = trace_method(trace, i);
        Place place = {.own = true, .depth = i, .through = through, .trace = trace};
        if (site->body->has_own &&
            place_in_body(analysis, site, i == depth ? instruction : LISTING_NONE, &place))
            return method_name_is_host(place.through) ? foreign : place;
        if (method->kind != CODE_MANAGED || !method->token || method->role != ROLE_NONE)
            continue;
        through = method->name;
        if (!foreign.method)
            foreign = (Place){false, method, site->body, i, site->offset, .trace = trace};
        if (site->body->is_host)
            break;
    }
    return foreign;
}

void place_widen(Analysis *analysis, Place *place)
{
    if (!place->own || !place->body->own)
        return;
    const Method *method = place->body->code->method;
    *place = (Place){true,
                     method,
                     place->body,
                     place->depth,
                     .line = method_first_line(analysis, method),
                     .trace = place->trace};
}

/* Instantiations of a generic method share their lines, and tiers do too. */
int place_order(const Place *a, const Place *b)
{
    if (!a->line != !b->line)
        return a->line ? -1 : 1;
    guint left = a->line ? a->line->number : a->method ? a->method->index + 1 : 0;
    guint right = b->line ? b->line->number : b->method ? b->method->index + 1 : 0;
    if (left != right || !a->line)
        return (left > right) - (left < right);
    return strcmp(a->line->file, b->line->file);
}
