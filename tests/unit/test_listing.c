/* Listings of scripted code: names, lines, shares, their text, their blob, and their diffs. */
#include "unit.h"

#include <string.h>

#include "host/error.h"
#include "listing/annotate.h"
#include "listing/lines.h"
#include "report/annotate/annotate.h"
#include "report/annotate/diff.h"
#include "report/annotate/labels.h"
#include "report/format/json.h"
#include "scripted_recording.h"

#define BASE UINT64_C(0x7f1200001000)
#define SQUARE UINT64_C(0x7f1200005000)
#define CELL UINT64_C(0x7f1200006000)
#define SQUARE_BYTES "\x00\x50\x00\x00\x12\x7f\x00\x00"
#define CELL_BYTES "\x00\x60\x00\x00\x12\x7f\x00\x00"

enum {
    TOTAL = 1,
    MIX,
    AREA,
    RARE
};

/* A type guard whose method table was hoisted out of the loop, and whose arms have no mapping. */
static const char GUARDED[] = "\x53"                  /* 00 push rbx */
                              "\x48\xbb" SQUARE_BYTES /* 01 mov rbx, SQUARE */
                              "\x48\xb9" SQUARE_BYTES /* 0b mov rcx, SQUARE */
                              "\x48\x39\x1f"          /* 15 loop: cmp [rdi], rbx */
                              "\x75\x0f"              /* 18 jne other */
                              "\x48\x8b\x47\x08"      /* 1a mov rax, [rdi+8] */
                              "\x48\x31\xc6"          /* 1e join: xor rsi, rax */
                              "\x48\x39\x0f"          /* 21 cmp [rdi], rcx */
                              "\x75\xef"              /* 24 jne loop */
                              "\x5b\xc3"              /* 26 pop rbx; ret */
                              "\x90"                  /* 28 nop */
                              "\x48\xb8" CELL_BYTES   /* 29 other: mov rax, CELL */
                              "\xff\x10"              /* 33 call [rax] */
                              "\xeb\xe7";             /* 35 jmp join */

static const IlMapping IL_MAP[] = {{0x00, IL_OFFSET_PROLOG}, {0x01, 0},  {0x15, 4},
                                   {0x1a, IL_OFFSET_NONE},   {0x1e, 20}, {0x21, 30},
                                   {0x26, IL_OFFSET_EPILOG}};
static const InlineNode NODES[] = {{TOTAL, 0, IL_OFFSET_NONE}, {MIX, 0, 20}, {AREA, 0, 4}};
static const InlineMapping INLINE_MAP[] = {
    {0x01, 0, 0}, {0x15, 4, 0}, {0x1e, 20, 0}, {0x1e, 7, 1}, {0x21, 30, 0}};

static Profile *guarded_profile(const char *name)
{
    WRITER_AUTO(out);
    scripted_open(&out, false);
    scripted_method(&out, TOTAL, name, "(long)");
    scripted_method(&out, MIX, "Shapes.Mix", "(long)");
    scripted_method(&out, AREA, "Square.Area", "()");
    scripted_method(&out, RARE, "Shapes.Rare", "()");
    scripted_message(&out, (Message){MESSAGE_SYMBOL, SCRIPTED_START,
                                     .symbol = {SQUARE, 0, SYMBOL_TYPE, 0, "Square"}});
    scripted_message(&out, (Message){MESSAGE_SYMBOL, SCRIPTED_START,
                                     .symbol = {CELL, 0, SYMBOL_METHOD, RARE, "Shapes.Rare"}});
    const uint32_t size = sizeof GUARDED - 1;
    scripted_message(
        &out, (Message){MESSAGE_CODE, SCRIPTED_START,
                        .code = {TOTAL, 0, BASE, size, TIER_1, size, (const uint8_t *)GUARDED,
                                 G_N_ELEMENTS(IL_MAP), IL_MAP, G_N_ELEMENTS(NODES), NODES,
                                 G_N_ELEMENTS(INLINE_MAP), INLINE_MAP}});
    static const uint32_t sampled[] = {0x15, 0x1e, 0x1e, 0x1f, 0x5000};
    for (size_t i = 0; i < G_N_ELEMENTS(sampled); i++)
        scripted_sample(&out, SCRIPTED_START + 10 * (i + 1), BASE + sampled[i]);
    return scripted_load(&out);
}

static const CodeVersion *guarded_code(const Profile *profile)
{
    return profile_sample(profile, 0)->code;
}

static Listing *annotated(const Profile *profile, const AnnotateOptions *options)
{
    g_autoptr(Catalog) catalog = catalog_new();
    Listing *listing = annotate_code(profile, guarded_code(profile), catalog, options, NULL);
    if (!listing)
        skip(); /* not x86-64 */
    return listing;
}

static const ListingInstruction *at(const Listing *listing, uint32_t offset)
{
    return listing_instruction(listing, listing_instruction_at(listing, offset));
}

static char *page_text(const Listing *listing, AnnotateView view)
{
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    annotate_print(out, listing, view);
    fclose(out);
    return text;
}

TEST(names_follow_addresses_through_registers)
{
    g_autoptr(Profile) profile = guarded_profile("Shapes.Total");
    g_autoptr(Listing) listing = annotated(profile, NULL);
    assert_string_equal(at(listing, 0x15)->target, "Square");
    assert_null(at(listing, 0x21)->target); /* the call on one path does not preserve rcx */
    assert_string_equal(at(listing, 0x33)->target, "Shapes.Rare");
    assert_string_equal(annotate_callee(profile, guarded_code(profile), at(listing, 0x33))->name,
                        "Shapes.Rare");
    assert_null(annotate_callee(profile, guarded_code(profile), at(listing, 0x15)));
}

TEST(blocks_without_a_mapping_take_the_statement_that_leads_to_them)
{
    g_autoptr(Profile) profile = guarded_profile("Shapes.Total");
    g_autoptr(Listing) listing = annotated(profile, NULL);
    assert_int_equal(at(listing, 0x1a)->line, at(listing, 0x15)->line);
    assert_int_equal(at(listing, 0x33)->line, at(listing, 0x15)->line);
    assert_int_equal(at(listing, 0x33)->part, LISTING_BODY);
    assert_int_equal(at(listing, 0x28)->line, LISTING_NONE);
}

/* Code of a method that has no file, and no profile around it. */
static Listing *annotated_alone(CodeVersion code)
{
    g_autoptr(Profile) profile = guarded_profile("Shapes.Total");
    g_autoptr(Catalog) catalog = catalog_new();
    code.method = &(Method){.name = "M", .signature = ""};
    code.process = guarded_code(profile)->process;
    code.start = BASE;
    Listing *listing = annotate_code(profile, &code, catalog, NULL, NULL);
    if (!listing)
        skip(); /* not x86-64 */
    return listing;
}

TEST(a_join_in_cold_code_is_not_the_epilog_that_lies_before_it)
{
    static const uint8_t bytes[] = "\x85\xff\x75\x05" /* 00 test edi, edi; jne cold */
                                   "\x85\xf6\x75\x03" /* 04 test esi, esi; jne join */
                                   "\xc3"             /* 08 ret */
                                   "\xff\xc0"         /* 09 cold: inc eax */
                                   "\xff\xc8\xc3";    /* 0b join: dec eax; ret */
    static const CodeMapping map[] = {{0x00, 0}, {0x04, 5}, {0x08, IL_OFFSET_EPILOG}};
    g_autoptr(Listing) listing = annotated_alone((CodeVersion){.bytes = bytes,
                                                               .size = sizeof bytes - 1,
                                                               .il_map = map,
                                                               .il_map_count = G_N_ELEMENTS(map)});
    assert_int_equal(at(listing, 0x0b)->part, LISTING_BODY);
    assert_int_equal(at(listing, 0x0b)->line, at(listing, 0x00)->line);
}

TEST(an_offset_from_what_a_cell_holds_is_not_another_cell)
{
    static const uint8_t bytes[] = "\x48\x8b\x1d\xf1\x4f\x00\x00" /* 00 mov rbx, [CELL - 8] */
                                   "\xff\x53\x08"                 /* 07 call [rbx+8] */
                                   "\x48\x8b\x1d\xef\x4f\x00\x00" /* 0a mov rbx, [CELL] */
                                   "\xff\xd3";                    /* 11 call rbx */
    g_autoptr(Listing) listing =
        annotated_alone((CodeVersion){.bytes = bytes, .size = sizeof bytes - 1});
    assert_null(at(listing, 0x07)->target);
    assert_string_equal(at(listing, 0x11)->target, "Shapes.Rare");
}

TEST(an_inlinee_without_a_call_site_says_so)
{
    static const CodeInline inlines[] = {{NULL, 0, IL_OFFSET_NONE}, {NULL, 0, IL_OFFSET_NONE}};
    static const CodeMapping map[] = {{0, 0, 0}, {1, 7, 1}};
    g_autoptr(Listing) listing = annotated_alone((CodeVersion){.bytes = (const uint8_t *)"\x53\x5b",
                                                               .size = 2,
                                                               .inlines = inlines,
                                                               .inline_count = 2,
                                                               .inline_map = map,
                                                               .inline_map_count = 2});
    g_autofree char *text = page_text(listing, ANNOTATE_ALL);
    assert_non_null(strstr(text, "IL_0007  [call site not known]\n"));
}

TEST(lays_out_a_page)
{
    g_autoptr(Profile) profile = guarded_profile("Shapes.Total");
    g_autoptr(Listing) listing = annotated(profile, NULL);
    g_autofree char *text = page_text(listing, ANNOTATE_HOT);
    assert_string_equal(
        text, "Shapes.Total(long)\n"
              "Tier1, 55 bytes, 80.0% of cpu-clock (4 samples)\n"
              "\n"
              "Inlined\n"
              "          Square.Area  at IL_0004, folded into its caller's statement\n"
              " 75.00%   Shapes.Mix  at IL_0014\n"
              "\n"
              "Note: /app/App.dll was not found; --path-map FROM=TO says where it is.\n"
              "\n"
              "Hot region 1: 0x0 to 0x35, 100.0% of this code's samples\n"
              "cpu-clock\n"
              "               (prolog)\n"
              "                    0  push rbx\n"
              "               IL_0000\n"
              "                    1  mov rbx, 0x7f1200005000              ; Square\n"
              "                    b  mov rcx, 0x7f1200005000              ; Square\n"
              "               (loop 1: 100.0%)\n"
              "               IL_0004  [inlines Square.Area]\n"
              "   25.00%   ┌>     15  cmp qword ptr [rdi], rbx             ; Square\n"
              "           ┌┼─     18  jne 0x29\n"
              "           ││      1a  mov rax, qword ptr [rdi+0x8]\n"
              "           ││  IL_0014\n"
              "           ││    Shapes.Mix, IL_0007\n"
              "   75.00% ┌┼┼>     1e  xor rsi, rax\n"
              "          │││  IL_001e\n"
              "          │││      21  cmp qword ptr [rdi], rcx\n"
              "          ││└─     24  jne 0x15\n"
              "          ││   (epilog)\n"
              "          ││       26  pop rbx\n"
              "          ││       27  ret\n"
              "          ││   (no line)\n"
              "          ││       28  nop\n"
              "          ││   IL_0004  [inlines Square.Area]\n"
              "          │└─>     29  mov rax, 0x7f1200006000              ; Shapes.Rare\n"
              "          │        33  call qword ptr [rax]                 ; Shapes.Rare\n"
              "          └───     35  jmp 0x1e\n");
}

TEST(counts_only_the_window_that_is_asked_for)
{
    g_autoptr(Profile) profile = guarded_profile("Shapes.Total");
    AnnotateOptions options = {.att_syntax = true, .filter.to = SCRIPTED_START + 25};
    g_autoptr(Listing) listing = annotated(profile, &options);
    assert_int_equal(listing_event(listing, 0)->samples, 2);
    assert_true(listing_share(listing, 0, listing_instruction_at(listing, 0x15)) == 0.5);
    assert_string_equal(at(listing, 0)->text, "push %rbx");

    options.filter = (SampleFilter){.from = SCRIPTED_START + 1000};
    g_autoptr(Listing) unsampled = annotated(profile, &options);
    assert_int_equal(unsampled->events->len, 0);
}

TEST(names_cannot_act_on_a_terminal)
{
    g_autoptr(Profile) profile = guarded_profile("Evil\033[2J\n.\xff");
    g_autoptr(Listing) listing = annotated(profile, NULL);
    for (AnnotateView view = ANNOTATE_HOT; view <= ANNOTATE_SOURCE; view++) {
        g_autofree char *text = page_text(listing, view);
        assert_true(g_utf8_validate(text, -1, NULL) && !strchr(text, '\033'));
        assert_true(g_str_has_prefix(text, "Evil\xef\xbf\xbd[2J .\xef\xbf\xbd(long)\n"));
    }
}

TEST(shortens_names_outside_their_brackets)
{
    assert_string_equal(label_method("A.B.List<C.D>.Add<E.F>"), "List<C.D>.Add<E.F>");
    assert_string_equal(label_method("A.B+C..ctor"), "B+C..ctor");
    assert_string_equal(label_method("Generated"), "Generated");
    assert_string_equal(label_file("C:\\src/a\\B.cs"), "B.cs");
}

TEST(a_blob_gives_back_the_same_listing_or_an_error)
{
    g_autoptr(Profile) profile = guarded_profile("Shapes.Total");
    g_autoptr(Listing) listing = annotated(profile, NULL);
    g_autoptr(GBytes) blob = listing_save(listing);
    g_autoptr(Listing) loaded = listing_load(blob, NULL);
    g_autoptr(json_t) before = annotate_json(listing), after = annotate_json(loaded);
    assert_true(json_equal(before, after));

    for (size_t size = 0; size < g_bytes_get_size(blob); size++) {
        g_autoptr(GBytes) part = g_bytes_new_from_bytes(blob, 0, size);
        g_autoptr(GError) error = NULL;
        assert_null(listing_load(part, &error));
        assert_int_equal(error->code, JITSCOPE_ERROR_DAMAGED);
    }
    g_autoptr(GBytes) newer = g_bytes_new_static("JSLS\2\0\0\0\0\0\0\0", 12);
    g_autoptr(GError) error = NULL;
    assert_null(listing_load(newer, &error));
    assert_non_null(strstr(error->message, "newer jitscope"));
}

/* One instruction for each letter. Its two cases are one operation on different registers. */
static Listing *lettered(const char *letters)
{
    Listing *listing = listing_new("M", "Tier1");
    ListingFrame root = {"M", LISTING_NONE, LISTING_NONE};
    g_array_append_val(listing->frames, root);
    for (; *letters; letters++) {
        const char *text = listing_keep(listing, (char[]){*letters, 0});
        const char *outline = listing_keep(listing, (char[]){g_ascii_tolower(*letters), 0});
        ListingInstruction instruction = {listing->code_size++,
                                          1,
                                          text,
                                          text,
                                          outline,
                                          .jump = LISTING_NONE,
                                          .line = LISTING_NONE,
                                          .loop = LISTING_NONE};
        g_array_append_val(listing->instructions, instruction);
    }
    return listing;
}

static char *diff_text(const char *from, const char *to)
{
    g_autoptr(Listing) before = lettered(from), after = lettered(to);
    g_autoptr(ListingDiff) diff = listing_diff_new(before, after);
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    diff_print(out, diff, "default", "variant");
    fclose(out);
    return text;
}

TEST(a_diff_shows_changes_and_passes_over_renaming)
{
    g_autofree char *text = diff_text("abcdefghijk", "AbcdefGxijk");
    assert_string_equal(text, "--- M, default: 11 bytes, 11 instructions\n"
                              "+++ M, variant: 11 bytes, 11 instructions\n"
                              "1 removed (-), 1 added (+), 2 with other registers (~)\n"
                              "@@\n"
                              "      4     4  e\n"
                              "      5     5  f\n"
                              "~     6     6  G\n"
                              "-     7        h\n"
                              "+           7  x\n"
                              "      8     8  i\n"
                              "      9     9  j\n"
                              "      a     a  k\n");
    g_autofree char *same = diff_text("abc", "abc"), *renamed = diff_text("abc", "aBc");
    assert_true(g_str_has_suffix(same, "The instructions are the same.\n"));
    assert_non_null(strstr(renamed, "~     1     1  B\n"));
}

enum {
    MAX_LETTERS = 30
};

static guint common_length(const char *a, const char *b)
{
    guint table[MAX_LETTERS + 1][MAX_LETTERS + 1] = {0};
    for (size_t i = 0; a[i]; i++)
        for (size_t j = 0; b[j]; j++)
            table[i + 1][j + 1] =
                a[i] == b[j] ? table[i][j] + 1 : MAX(table[i][j + 1], table[i + 1][j]);
    return table[strlen(a)][strlen(b)];
}

TEST(a_diff_covers_both_sides_and_pairs_as_much_as_can_be)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 500; round++) {
        char sides[2][MAX_LETTERS + 1] = {0};
        for (int side = 0; side < 2; side++)
            for (int i = g_rand_int_range(random, 0, MAX_LETTERS + 1); i-- > 0;)
                sides[side][i] = (char)g_rand_int_range(random, 'a', 'e');
        g_autoptr(Listing) before = lettered(sides[0]), after = lettered(sides[1]);
        g_autoptr(ListingDiff) diff = listing_diff_new(before, after);
        int next_before = 0, next_after = 0;
        for (guint i = 0; i < diff->steps->len; i++) {
            DiffStep step = g_array_index(diff->steps, DiffStep, i);
            assert_int_equal(step.before, step.kind == DIFF_ADDED ? LISTING_NONE : next_before++);
            assert_int_equal(step.after, step.kind == DIFF_REMOVED ? LISTING_NONE : next_after++);
            assert_true(step.kind != DIFF_SAME || sides[0][step.before] == sides[1][step.after]);
        }
        assert_true(!sides[0][next_before] && !sides[1][next_after]);
        assert_int_equal(diff->counts[DIFF_SAME], common_length(sides[0], sides[1]));
    }
}

TEST(hot_regions_part_at_cold_stretches_and_come_hottest_first)
{
    g_autofree char *letters = g_strnfill(200, 'a');
    g_autoptr(Listing) listing = lettered(letters);
    ListingEvent event = {"cycles", 100, 100, 100, g_new0(uint64_t, 200)};
    event.counts[20] = event.counts[28] = 10;
    event.counts[100] = 79;
    event.counts[150] = 1;
    g_array_append_val(listing->events, event);

    g_autoptr(GArray) regions = listing_hot_regions(listing);
    const ListingRegion *found = &g_array_index(regions, ListingRegion, 0);
    assert_int_equal(regions->len, 3);
    assert_true(found[0].first == 97 && found[0].last == 103);
    assert_true(found[1].first == 17 && found[1].last == 31 && found[1].share == 0.2);
    g_autofree char *text = page_text(listing, ANNOTATE_HOT);
    assert_true(g_str_has_suffix(text, "Not shown: 178 instructions with 1.0% of the samples.\n"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_follow_addresses_through_registers),
        cmocka_unit_test(blocks_without_a_mapping_take_the_statement_that_leads_to_them),
        cmocka_unit_test(a_join_in_cold_code_is_not_the_epilog_that_lies_before_it),
        cmocka_unit_test(an_offset_from_what_a_cell_holds_is_not_another_cell),
        cmocka_unit_test(an_inlinee_without_a_call_site_says_so),
        cmocka_unit_test(lays_out_a_page),
        cmocka_unit_test(counts_only_the_window_that_is_asked_for),
        cmocka_unit_test(names_cannot_act_on_a_terminal),
        cmocka_unit_test(shortens_names_outside_their_brackets),
        cmocka_unit_test(a_blob_gives_back_the_same_listing_or_an_error),
        cmocka_unit_test(a_diff_shows_changes_and_passes_over_renaming),
        cmocka_unit_test(a_diff_covers_both_sides_and_pairs_as_much_as_can_be),
        cmocka_unit_test(hot_regions_part_at_cold_stretches_and_come_hottest_first),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
