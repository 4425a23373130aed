/* Tells whether two compilations gave the same code, wherever and in whichever process they lie. */
#pragma once

#include "code/disasm.h"

/* Covers every byte except addresses outside the code and the stack guard's cookie. Which
 * operands share an address still counts. */
uint64_t code_hash(const Disasm *disasm);

/* Covers only the operations and the branches among them. It is the same for code that differs in
 * its constants, as code that folds a `static readonly` random seed does in each process, or in the
 * sense of a branch, which for an even one is chance. */
uint64_t code_hash_shape(const Disasm *disasm);
