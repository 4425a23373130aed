/*
 * Spells each instruction, and names the address that it mentions or finds in a register.
 *
 * The agent named what JIT-compiled code refers to while the process lived. Precompiled code needs
 * no help: its image says what each import cell is for.
 */
#include "listing/annotate_internal.h"

#include <inttypes.h>
#include <string.h>

#include "code/registers.h"

/* What the disassembler asks while it spells one instruction. */
typedef struct {
    const Disasm *disasm;
    const ListingInstruction *instruction;
    bool masked;
    char offset[sizeof "0xffffffff"];
} Speller;

static const char *address_name(const Annotation *annotation, uint64_t address)
{
    const CodeVersion *code = annotation->code;
    if (annotation->image) {
        uint64_t rva = address - code->image_base;
        g_autofree char *name =
            rva <= UINT32_MAX ? readytorun_target_name(annotation->image, (uint32_t)rva) : NULL;
        return listing_keep(annotation->listing, name);
    }
    if (!code->process)
        return NULL;
    const AddressName *named = profile_address_name(annotation->profile, code->process, address);
    if (named)
        return listing_keep(annotation->listing, named->name);
    const CodeVersion *callee =
        profile_code_at(annotation->profile, code->process, address, code->load_time);
    bool enters = callee && callee->start == address;
    return enters ? listing_keep(annotation->listing, callee->method->name) : NULL;
}

static void find_target(const Annotation *annotation, uint32_t index, uint64_t in_register)
{
    const Instruction *decoded = &annotation->disasm->instructions[index];
    ListingInstruction *instruction = listing_instruction(annotation->listing, index);
    if (instruction->jump != LISTING_NONE)
        return;
    const uint64_t addresses[] = {decoded->target, decoded->memory, decoded->constant, in_register};
    for (size_t i = 0; i < G_N_ELEMENTS(addresses) && !instruction->target; i++) {
        instruction->target = addresses[i] ? address_name(annotation, addresses[i]) : NULL;
        instruction->address = instruction->target ? addresses[i] : 0;
    }
    bool leaves =
        decoded->flow == FLOW_JUMP && !annotation->disasm->blocks[decoded->block].is_switch;
    instruction->is_call = decoded->flow == FLOW_CALL || leaves;
}

/* A callee's name replaces its address. Other names are too easily taken for registers or cells. */
static const char *spell_address(uint64_t address, void *data)
{
    Speller *speller = data;
    const ListingInstruction *instruction = speller->instruction;
    if (address == instruction->address && (instruction->is_call || speller->masked))
        return instruction->target;
    if (speller->masked)
        return "_";
    uint64_t offset = address - speller->disasm->address;
    if (offset >= speller->disasm->size)
        return NULL;
    g_snprintf(speller->offset, sizeof speller->offset, "0x%" PRIx64, offset);
    return speller->offset;
}

/* Keeps the mnemonic, the punctuation and the numbers, apart from those of stack slots. */
static char *outline_text(const char *shape, const Instruction *decoded, const char *target)
{
    size_t mnemonic = strcspn(shape, " ");
    GString *outline = g_string_new_len(shape, (gssize)mnemonic);
    for (const char *at = shape + mnemonic; *at;) {
        size_t word = 0;
        while (g_ascii_isalnum(at[word]))
            word++;
        if (word == 0 && !(decoded->on_stack && strchr("+-", *at)))
            g_string_append_c(outline, *at);
        else if (g_ascii_isdigit(*at) && !decoded->on_stack)
            g_string_append_len(outline, at, (gssize)word);
        at += MAX(word, 1);
    }
    return g_string_free(g_string_append(outline, target ? target : ""), false);
}

static void spell(const Annotation *annotation, uint32_t index)
{
    const Disasm *disasm = annotation->disasm;
    Listing *listing = annotation->listing;
    ListingInstruction *instruction = listing_instruction(listing, index);
    Speller speller = {.disasm = disasm, .instruction = instruction};
    g_autofree char *text = disasm_text(disasm, index, annotation->syntax, spell_address, &speller);
    speller.masked = true;
    g_autofree char *shape = disasm_text(disasm, index, DISASM_INTEL, spell_address, &speller);
    g_autofree char *outline =
        outline_text(shape, &disasm->instructions[index], instruction->target);
    instruction->text = listing_keep(listing, text);
    instruction->shape = listing_keep(listing, shape);
    instruction->outline = listing_keep(listing, outline);
}

void annotate_targets(Annotation *annotation)
{
    g_autofree uint64_t *in_registers = registers_find_addresses(annotation->disasm);
    for (uint32_t i = 0; i < annotation->disasm->instruction_count; i++)
        find_target(annotation, i, in_registers[i]);
}

void annotate_texts(Annotation *annotation)
{
    for (uint32_t i = 0; i < annotation->disasm->instruction_count; i++)
        spell(annotation, i);
}
