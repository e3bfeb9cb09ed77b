/* Values within JSON text. A value is a view of the text that spells it, and a missing one is the
 * empty text. One pass both finds a value and checks the syntax of all the text around it. */

#include "templates/json_scanner.h"

CONSTANT_TABLE char json_fault[1 + OVERREAD_BYTES] = "!";

/* On the way along a path. It is at the start of a value while that is found, and otherwise just
 * after one. */
typedef struct {
    Scanner scanner;
    uint64_t objects; /* a bit for each open level, which is 1 for an object */
    int depth;
    bool is_found, is_valid;
} JsonPlace;

static inline JsonPlace json_start(const Text *text)
{
    JsonPlace place = {scanner_over(text), 0, 0, true, true};
    return place;
}

static inline void json_expect(JsonPlace *place, bool holds)
{
    place->is_valid &= holds;
    place->scanner.next = holds ? place->scanner.next : place->scanner.end;
}

/* Most are strings and numbers, which need no call. */
SPECIALISED void json_skip_value(JsonPlace *place)
{
    Scanner *scanner = &place->scanner;
    char first = json_peek(scanner);
    json_expect(place, first == '{' || first == '['
                           ? json_move_to(scanner, json_after_value(*scanner, JSON_DEPTH_LIMIT -
                                                                                  place->depth))
                           : json_scan_scalar(scanner));
}

/* Moves to the first item of an object or an array. Any other value, or an empty one, is skipped.
 */
SPECIALISED bool json_enter(JsonPlace *place, bool is_object)
{
    Scanner inside = place->scanner;
    if (!json_scan_mark(&inside, is_object ? '{' : '[') ||
        json_peek(&inside) == (is_object ? '}' : ']')) {
        json_expect(
            place, json_move_to(&place->scanner,
                                json_after_value(place->scanner, JSON_DEPTH_LIMIT - place->depth)));
        return false;
    }
    place->scanner = inside;
    place->objects = place->objects << 1 | is_object;
    json_expect(place, ++place->depth <= JSON_DEPTH_LIMIT);
    return place->is_valid;
}

/* Whether the rest of a string spells `wanted`. */
static OUT_OF_LINE bool json_unescaped_equals(Scanner scanner, Text wanted)
{
    Scanner rest = scanner_over(&wanted);
    char piece[4];
    for (int size; (size = json_scan_piece(&scanner, piece)) > 0;)
        for (int index = 0; index < size; index++)
            if (!scan_byte(&rest, piece[index]))
                return false;
    return scanner_done(&rest);
}

SPECIALISED bool json_move_to_member(JsonPlace *place, Text key)
{
    Scanner *scanner = &place->scanner;
    for (bool more = json_enter(place, true); more; more = json_scan_mark(scanner, ',')) {
        json_expect(place, json_scan_mark(scanner, '"'));
        Scanner name = *scanner;
        bool is_plain = json_skip_plain(scanner) == '"';
        Text plain = text_between(name.next, 0, scanner->next - name.next);
        json_expect(place, (scan_byte(scanner, '"') || json_scan_string(scanner)) &&
                               json_scan_mark(scanner, ':'));
        if (is_plain ? tqp_text_equal(&plain, &key) : json_unescaped_equals(name, key))
            return true;
        json_skip_value(place);
    }
    return false;
}

/* Returns how many elements it has passed. */
SPECIALISED int64_t json_pass_elements(JsonPlace *place, int64_t most)
{
    int64_t count = 0;
    for (place->is_found = json_enter(place, false); place->is_found && count != most; count++) {
        json_skip_value(place);
        place->is_found = json_scan_mark(&place->scanner, ',');
    }
    return count;
}

int64_t tqp_json_count(const Text *array)
{
    JsonPlace place = json_start(array);
    return json_pass_elements(&place, -1);
}

static OUT_OF_LINE JsonPlace json_element(JsonPlace place, int64_t index)
{
    Text array = text_between(place.scanner.next, 0, place.scanner.end - place.scanner.next);
    if (place.is_found)
        json_pass_elements(&place, index < 0 ? index + tqp_json_count(&array) : index);
    return place;
}

/* The rest of a step such as [2], [-1] or [#-1]. */
static inline bool json_scan_index(Scanner *path, int64_t *index)
{
    bool has_mark = scan_byte(path, '#'), is_from_end = scan_byte(path, '-');
    if ((has_mark && !is_from_end) || !scanner_at_digit(path))
        return false;
    for (*index = 0; scanner_at_digit(path); path->next++)
        *index = clamp_between(*index * 10 + (*path->next - '0'), 0, TEXT_LENGTH_LIMIT);
    *index = is_from_end ? -*index : *index;
    return scan_byte(path, ']');
}

/* A step such as .name or ."a name". */
static inline bool json_scan_name(Scanner *path, Text *key)
{
    if (!scan_byte(path, '.'))
        return false;
    bool is_quoted = scan_byte(path, '"');
    const char *start = path->next;
    while (!scanner_done(path) &&
           (is_quoted ? *path->next != '"' : *path->next != '.' && *path->next != '['))
        path->next++;
    *key = text_between(start, 0, path->next - start);
    return is_quoted ? scan_byte(path, '"') : key->length > 0 && *start != '*';
}

/* Says whether it is a path, or else a key by itself. */
SPECIALISED bool json_follow(JsonPlace *place, const Text *path)
{
    Scanner steps = scanner_over(path);
    bool is_key = path->length > 0 && !scan_byte(&steps, '$');
    while (!scanner_done(&steps)) {
        Text key = *path;
        int64_t index;
        if (is_key) {
            steps.next = steps.end;
        } else if (scan_byte(&steps, '[')) {
            if (!json_scan_index(&steps, &index))
                return false;
            *place = json_element(*place, index);
            continue;
        } else if (!json_scan_name(&steps, &key)) {
            return false;
        }
        place->is_found = place->is_found && json_move_to_member(place, key);
    }
    return !is_key || path->bytes[0] != '/';
}

/* Checks the rest of the text, and gives the value that was found, or "!" if there is a fault. */
SPECIALISED Text json_finish(JsonPlace place)
{
    Scanner *scanner = &place.scanner;
    Text value = text_between(empty_text_bytes, 0, 0);
    if (place.is_found) {
        json_peek(scanner);
        const char *start = scanner->next;
        json_skip_value(&place);
        value = text_between(start, 0, scanner->next - start);
    }
    for (; place.depth > 0; place.depth--, place.objects >>= 1) {
        while (json_scan_mark(scanner, ',')) {
            json_expect(&place, !(place.objects & 1) || json_scan_key(scanner));
            json_skip_value(&place);
        }
        json_expect(&place, json_scan_mark(scanner, place.objects & 1 ? '}' : ']'));
    }
    return place.is_valid && scan_end(scanner) ? value : text_between(json_fault, 0, 1);
}

bool tqp_json_is_valid(const Text *text)
{
    Scanner scanner = scanner_over(text);
    return json_move_to(&scanner, json_after_value(scanner, JSON_DEPTH_LIMIT)) &&
           scan_end(&scanner);
}

bool tqp_json_is_path(const Text *path)
{
    JsonPlace nowhere = {scanner_over(path), 0, 0, false, true};
    return json_follow(&nowhere, path);
}

void tqp_json_find(Text *result, const Text *text, const Text *path)
{
    JsonPlace place = json_start(text);
    json_follow(&place, path);
    *result = json_finish(place);
}

void tqp_json_element(Text *result, const Text *text, int64_t index)
{
    *result = json_finish(json_element(json_start(text), index));
}

void tqp_json_unquote(Text *result, TextHeap *heap, const Text *value)
{
    Text source = *value;
    Scanner scanner = scanner_over(&source);
    if (!scan_byte(&scanner, '"')) {
        *result = source;
        return;
    }
    Scanner ahead = scanner;
    if (json_skip_plain(&ahead) != '\\') {
        *result = text_between(scanner.next, 0, ahead.next - scanner.next);
        return;
    }
    char *target = text_allocate(result, heap, source.length);
    int64_t length = 0;
    for (int size; target && (size = json_scan_piece(&scanner, target + length)) > 0;)
        length += size;
    result->length = length;
}
