/* The words for a listing's lines and instructions, which its text forms and the diff share. */
#pragma once

#include "listing/listing.h"

/* "Type.Method" without its namespace. Borrowed from the name. */
const char *label_method(const char *name);
/* "Shapes.cs" for a path with either kind of slash. Borrowed from the path. */
const char *label_file(const char *path);
/* "Shapes.cs:29", or "IL_001f". */
char *label_position(const ListingLine *line);
/* The statement on one line, without its indentation; "" without the source file. */
char *label_statement(const ListingLine *line);
/* The text, followed by the target unless that is in the text. */
char *label_instruction(const ListingInstruction *instruction);
