/* The cursor, the writer, the agent's messages, the runtime's events and the agent's set of ids. */
#include "unit.h"

#include <string.h>

#include "id_set.c" /* NOLINT(bugprone-suspicious-include): the agent is not in the library */
#include "wire/runtime_events.h"

static Cursor cursor_over(const Writer *writer)
{
    return cursor_make(writer->data, writer->size);
}

TEST(a_failed_read_yields_zero_and_sticks)
{
    Cursor in = cursor_make("\x01\x02\x03", 3);
    assert_int_equal(cursor_u16(&in), 0x0201);
    assert_int_equal(cursor_u16(&in), 0);
    assert_int_equal(cursor_u8(&in), 0);
    assert_true(in.failed);
    assert_string_equal(cursor_string(&in), "");
    assert_true(cursor_take(&in, 0).failed);
}

TEST(sizes_do_not_overflow)
{
    Cursor whole = cursor_make("abcd", 4), in = whole;
    assert_true(cursor_slice(&whole, 2, UINT64_MAX - 1).failed);
    assert_true(cursor_from(&whole, 5).failed);
    assert_false(cursor_from(&whole, 4).failed);
    assert_null(cursor_array(&in, UINT64_C(1) << 62, 4));
    in = whole;
    assert_string_equal(cursor_string(&in), "");
    assert_true(in.failed);
    in = whole;
    assert_true(cursor_utf16(&in).failed);
}

TEST(compressed_integers_follow_the_standard)
{
    Cursor in = cursor_make("\x7f\x80\x80\xbf\xff\xc0\x00\x40\x00\xdf\xff\xff\xff\xff", 14);
    static const uint32_t expected[] = {0x7f, 0x80, 0x3fff, 0x4000, 0x1fffffff};
    for (size_t i = 0; i < G_N_ELEMENTS(expected); i++)
        assert_int_equal(cursor_compressed(&in), expected[i]);
    cursor_compressed(&in);
    assert_true(in.failed);
}

TEST(varints_come_back)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int i = 0; i < 2000; i++) {
        uint64_t value = ((uint64_t)g_rand_int(random) << 32 | g_rand_int(random)) >> (i % 64);
        WRITER_AUTO(out);
        writer_varint(&out, value);
        Cursor in = cursor_over(&out);
        assert_true(cursor_varint(&in) == value);
        assert_int_equal(in.offset, out.size);
    }
}

TEST(utf16_becomes_utf8)
{
    static const uint16_t units[] = {'a',    0xf6,   0x20ac, 0xd83d, 0xde00,
                                     0xdc00, 0xd800, 'b',    0xd800};
    WRITER_AUTO(out);
    writer_from_utf16(&out, cursor_make(units, sizeof units));
    assert_string_equal(writer_as_text(&out), "a\u00f6\u20ac\U0001f600\ufffd\ufffdb\ufffd");
}

static const IlMapping il_map[] = {{0, IL_OFFSET_PROLOG}, {2, 7}};
static const InlineNode nodes[] = {{5, 0, IL_OFFSET_NONE}, {6, 0, 3}};
static const InlineMapping inline_map[] = {{1, 0, 1}};
static const Message code_message = {MESSAGE_CODE, 99,
                                     .code = {5, 2, 0x1000, 3, TIER_OSR, 3, (const uint8_t *)"abc",
                                              2, il_map, 2, nodes, 1, inline_map}};

static DecodeResult round_trip(Message message)
{
    WRITER_AUTO(out);
    message_encode(&out, &message);
    Cursor in = cursor_over(&out);
    return message_decode(&in, &message);
}

TEST(a_message_is_incomplete_until_its_last_byte)
{
    WRITER_AUTO(out);
    message_encode(&out, &code_message);
    Message message;
    for (size_t size = 0; size < out.size; size++) {
        Cursor part = cursor_make(out.data, size);
        assert_int_equal(message_decode(&part, &message), DECODE_INCOMPLETE);
        assert_int_equal(part.offset, 0);
    }
    Cursor in = cursor_over(&out);
    assert_int_equal(message_decode(&in, &message), DECODE_OK);
    assert_int_equal(message.time_ns, 99);
    assert_string_equal(tier_name(message.code.tier), "OSR");
    assert_memory_equal(message.code.bytes, "abc", 3);
    assert_memory_equal(message.code.il_map, il_map, sizeof il_map);
    assert_memory_equal(message.code.nodes, nodes, sizeof nodes);
    assert_memory_equal(message.code.inline_map, inline_map, sizeof inline_map);
}

TEST(inconsistent_code_is_refused)
{
    Message bad[5] = {code_message, code_message, code_message, code_message, code_message};
    bad[0].code.tier = TIER_COUNT;
    bad[1].code.node_count = 1;
    bad[2].code.nodes = (const InlineNode[]){{5}, {6, 1}};
    bad[3].code.il_map = (const IlMapping[]){{2}, {0}};
    bad[4].code.size = 4;
    for (size_t i = 0; i < G_N_ELEMENTS(bad); i++)
        assert_int_equal(round_trip(bad[i]), DECODE_MALFORMED);
}

TEST(other_versions_can_be_told_from_damage)
{
    assert_int_equal(round_trip((Message){MESSAGE_HELLO, .hello = {WIRE_VERSION + 1}}), DECODE_OK);
    assert_int_equal(round_trip((Message){200, .body = cursor_make("new", 3)}), DECODE_OK);
    Cursor huge = cursor_make("\xff\xff\xff\xff", 4);
    Message message;
    assert_int_equal(message_decode(&huge, &message), DECODE_MALFORMED);
}

static void node_add(Writer *tree, uint64_t method, uint32_t child, uint32_t sibling)
{
    writer_u64(tree, method);
    writer_i32(tree, 4);
    writer_u32(tree, child);
    writer_u32(tree, sibling);
}

static void mapping_add(Writer *tree, uint32_t node, uint32_t native_offset)
{
    writer_i32(tree, 0);
    writer_u32(tree, node);
    writer_u32(tree, native_offset);
    writer_u8(tree, 0);
}

/* 10 inlines 13 and 12; 13 inlines 11, which the event lists before its parent. */
static void tree_write(Writer *tree, uint32_t child_of_11)
{
    writer_u32(tree, 4);
    writer_u32(tree, 2);
    node_add(tree, 10, 3, 0);
    node_add(tree, 11, child_of_11, 0);
    node_add(tree, 12, 0, 0);
    node_add(tree, 13, 1, 2);
    mapping_add(tree, 1, 20);
    mapping_add(tree, 3, 8);
}

TEST(an_inline_tree_is_put_in_order)
{
    WRITER_AUTO(tree);
    WRITER_AUTO(ordered);
    WRITER_AUTO(mappings);
    tree_write(&tree, 0);
    assert_true(inline_tree_parse(cursor_over(&tree), true, &ordered, &mappings));
    static const InlineNode expected[] = {
        {10, 0, IL_OFFSET_NONE}, {13, 0, 4}, {12, 0, 4}, {11, 1, 4}};
    static const InlineMapping sorted[] = {{8, 0, 1}, {20, 0, 3}};
    assert_int_equal(ordered.size, sizeof expected);
    assert_memory_equal(ordered.data, expected, sizeof expected);
    assert_memory_equal(mappings.data, sorted, sizeof sorted);

    assert_true(inline_tree_parse(cursor_over(&tree), false, &ordered, &mappings));
    assert_int_equal(((const InlineNode *)ordered.data)[1].call_il_offset, IL_OFFSET_NONE);
}

TEST(an_inline_tree_with_a_cycle_or_a_stray_link_is_refused)
{
    for (uint32_t link = 1; link <= 4; link++) {
        WRITER_AUTO(tree);
        WRITER_AUTO(ordered);
        WRITER_AUTO(mappings);
        tree_write(&tree, link);
        assert_false(inline_tree_parse(cursor_over(&tree), true, &ordered, &mappings));
        assert_int_equal(ordered.size, 0);
    }
}

TEST(events_15_and_16_are_a_measured_iteration)
{
    const uint64_t operations = 4096;
    for (uint32_t id = 15; id <= 17; id++) {
        WRITER_AUTO(name);
        IterationMessage iteration = {0};
        bool parsed = iteration_event_parse(id, cursor_make(&operations, sizeof operations),
                                            &iteration, &name);
        assert_int_equal(parsed, id < 17);
        assert_int_equal(iteration.begins, id == 15);
        assert_true(!parsed || (iteration.stage == ITERATION_WORKLOAD_ACTUAL &&
                                iteration.operations == operations));
    }
}

TEST(the_set_of_ids_agrees_with_an_array)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    bool present[1500] = {false};
    IdSet set = {0};
    for (int step = 0; step < 10000; step++) {
        int index = g_rand_int_range(random, 1, G_N_ELEMENTS(present));
        uint64_t id = (uint64_t)index * 8;
        assert_int_equal(id_set_has(&set, id), present[index]);
        present[index] = step % 16 != 0;
        (present[index] ? id_set_add : id_set_remove)(&set, id);
    }
    assert_false(id_set_has(&set, 0));
    id_set_clear(&set);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_failed_read_yields_zero_and_sticks),
        cmocka_unit_test(sizes_do_not_overflow),
        cmocka_unit_test(compressed_integers_follow_the_standard),
        cmocka_unit_test(varints_come_back),
        cmocka_unit_test(utf16_becomes_utf8),
        cmocka_unit_test(a_message_is_incomplete_until_its_last_byte),
        cmocka_unit_test(inconsistent_code_is_refused),
        cmocka_unit_test(other_versions_can_be_told_from_damage),
        cmocka_unit_test(an_inline_tree_is_put_in_order),
        cmocka_unit_test(an_inline_tree_with_a_cycle_or_a_stray_link_is_refused),
        cmocka_unit_test(events_15_and_16_are_a_measured_iteration),
        cmocka_unit_test(the_set_of_ids_agrees_with_an_array),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
