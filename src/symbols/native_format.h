/*
 * The compact containers that ReadyToRun sections are written in: variable-length integers, a
 * sparse array and a hash table. Their elements have no stated size, so each is handed out as a
 * copy of the container's cursor, moved to where the element starts.
 */
#pragma once

#include "wire/cursor.h"

uint32_t native_unsigned(Cursor *cursor);

/* The number of slots in the sparse array that starts at the cursor. */
uint32_t native_array_count(Cursor array);
/* A failed cursor for an empty slot. */
Cursor native_array_get(Cursor array, uint32_t index);

typedef struct {
    Cursor entries; /* at the next one */
    size_t end;
} NativeTableWalk;

/* Visits every element of the hash table that starts at the cursor. */
NativeTableWalk native_table_walk(Cursor table);
bool native_table_next(NativeTableWalk *walk, Cursor *element);
