/* Decodes the agent's messages, and checks that encoding each gives one that decodes the same. */
#include <stdlib.h>
#include <string.h>

#include "wire/messages.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Cursor in = cursor_make(data, size);
    for (Message message; message_decode(&in, &message) == DECODE_OK;) {
        WRITER_AUTO(first);
        WRITER_AUTO(second);
        message_encode(&first, &message);
        Cursor again = cursor_make(first.data, first.size);
        if (message_decode(&again, &message) != DECODE_OK || cursor_remaining(&again) > 0)
            abort();
        message_encode(&second, &message);
        if (first.size != second.size || memcmp(first.data, second.data, first.size) != 0)
            abort();
    }
    return 0;
}
