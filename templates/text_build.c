/* New text from pieces of old. Each template measures its result first, so that
 * it takes exactly that much from the heap. */

#include "templates/text.h"

void tqp_text_concatenate(Text *result, TextHeap *heap, const Text *left, const Text *right)
{
    Text head = *left, tail = *right;
    char *target = text_allocate(result, heap, head.length + tail.length);
    if (target)
        text_append(text_append(target, head), tail);
}

static int64_t count_occurrences(const Text *text, const Text *needle)
{
    int64_t count = 0;
    for (int64_t offset = 0; (offset = tqp_text_skip_past(text, needle, offset)) >= 0;)
        count++;
    return count;
}

void tqp_text_replace(Text *result, TextHeap *heap, const Text *text, const Text *needle,
                      const Text *replacement)
{
    Text source = *text, from = *needle, to = *replacement;
    int64_t count = from.length == 0 ? 0 : count_occurrences(&source, &from);
    if (count == 0) {
        *result = source;
        return;
    }
    char *target = text_allocate(result, heap, source.length + count * (to.length - from.length));
    if (!target)
        return;
    int64_t offset = 0;
    for (; count > 0; count--) {
        int64_t past = tqp_text_skip_past(&source, &from, offset);
        target = text_append(target, text_between(source.bytes, offset, past - from.length));
        target = text_append(target, to);
        offset = past;
    }
    text_append(target, text_between(source.bytes, offset, source.length));
}
