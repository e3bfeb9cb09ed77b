/* Arrays as text: [1.0, 2.0] and [[1.0, 2.0], [3.0, 4.0]]. PostgreSQL's braces are read too. */

#include "templates/array.h"
#include "templates/scanner.h"

/* An element with its comma and a row's brackets. That is under four times its own bytes. */
enum { PRINTED_ELEMENT_BYTES = 30 };

static inline void put_bytes(TextHeap *room, const char *bytes, bool wanted)
{
    while (wanted && *bytes)
        *room->next++ = *bytes++;
}

void tqp_format_array(Text *result, TextHeap *heap, const Text *array)
{
    ArrayView view = array_view(*array);
    *result = no_array();
    if (!text_make_room(heap, PRINTED_ELEMENT_BYTES * view.count + 2))
        return;
    const char *start = heap->next;
    bool has_rows = view.shape.rows > 0;
    put_bytes(heap, "[", true);
    for (int64_t index = 0; index < view.count; index++) {
        Text number;
        put_bytes(heap, ", ", index > 0);
        put_bytes(heap, "[", has_rows && index % view.shape.columns == 0);
        tqp_format_double(&number, heap, view.elements[index]);
        put_bytes(heap, "]", has_rows && (index + 1) % view.shape.columns == 0);
    }
    put_bytes(heap, "]", true);
    *result = text_between(start, 0, heap->next - start);
}

static inline bool scan_mark(Scanner *scanner, char mark)
{
    scan_spaces(scanner);
    return scan_byte(scanner, mark);
}

/* Returns the bracket that closes the list, or NUL if none opens here. */
static inline char scan_opening(Scanner *scanner)
{
    return (char)(scan_mark(scanner, '[') ? ']' : scan_mark(scanner, '{') ? '}' : 0);
}

/* Returns how many numbers the list has, or -1 if it is none. */
static inline int64_t scan_numbers(Scanner *scanner, StoredDouble *elements)
{
    char closing = scan_opening(scanner);
    int64_t count = 0;
    if (!closing || scan_mark(scanner, closing))
        return closing ? 0 : -1;
    do {
        scan_spaces(scanner);
        Text number = text_between(scanner->next, 0, 0);
        for (; !scanner_done(scanner) && *scanner->next != ',' && *scanner->next != closing;
             scanner->next++)
            number.length++;
        Int128 bits;
        tqp_parse_double(&bits, &number);
        if (bits == FAILED_I128)
            return -1;
        elements[count++] = canonical(double_from_bits((uint64_t)bits));
    } while (scan_byte(scanner, ','));
    return scan_byte(scanner, closing) ? count : -1;
}

static inline bool scan_rows(Scanner *scanner, StoredDouble *elements, ArrayShape *shape)
{
    char closing = scan_opening(scanner);
    int64_t rows = 0, columns = 0;
    if (!closing || scan_mark(scanner, closing))
        return closing;
    do {
        int64_t count = scan_numbers(scanner, elements + rows * columns);
        if (count < 0 || (rows++ > 0 && count != columns))
            return false;
        columns = count;
    } while (scan_mark(scanner, ','));
    *shape = matrix_shape(rows, columns);
    return scan_mark(scanner, closing);
}

static inline bool scan_array(Scanner scanner, bool is_matrix, StoredDouble *elements,
                              ArrayShape *shape)
{
    *shape = vector_shape(is_matrix ? 0 : scan_numbers(&scanner, elements));
    bool found = is_matrix ? scan_rows(&scanner, elements, shape) : shape->columns >= 0;
    return found && scan_end(&scanner);
}

/* A comma comes before each number but the first, so the commas say how much room will do. */
void tqp_parse_array(Text *result, TextHeap *heap, const Text *text, bool is_matrix)
{
    Scanner scanner = scanner_over(text);
    int64_t most = 1;
    for (const char *next = scanner.next; next < scanner.end; next++)
        most += *next == ',';
    ArrayShape shape = vector_shape(most);
    StoredDouble *elements = array_allocate(result, heap, shape);
    if (!elements)
        return;
    char *start = (char *)elements - ARRAY_HEADER_BYTES;
    bool is_array = scan_array(scanner, is_matrix, elements, &shape);
    shape_store(start, shape);
    *result = is_array ? text_between(start, 0, shape_bytes(shape)) : no_array();
    heap->next = start + result->length;
}
