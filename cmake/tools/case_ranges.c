/* Prints Unicode's simple case mappings as the tables that templates/text_case.c
 * searches. Letters come in runs that all move by the same distance, either
 * side by side (A to Z) or alternating with their other case, so the 1,400 or
 * so mappings in each direction take about 200 rows. */

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <utf8proc.h>

enum { CODE_POINT_COUNT = 0x110000 };

typedef int32_t Mapping(int32_t code_point);

/* The end of the longest run of code points, `step` apart, that move as `first` does. */
static int32_t run_last(Mapping *map, int32_t first, int32_t step)
{
    int32_t distance = map(first) - first;
    int32_t last = first;
    while (map(last + step) == last + step + distance && (step == 1 || map(last + 1) == last + 1))
        last += step;
    return last;
}

static void print_table(const char *name, Mapping *map)
{
    printf("CONSTANT_TABLE CaseRange %s[] = {\n", name);
    for (int32_t first = 0; first < CODE_POINT_COUNT; first++) {
        if (map(first) == first)
            continue;
        int32_t step = run_last(map, first, 1) > first ? 1 : 2;
        int32_t last = run_last(map, first, step);
        printf("    {%d, %d, %d, %d},\n", first, map(first) - first, last - first, step);
        first = last;
    }
    printf("};\n");
}

int main(void)
{
    printf("/* Generated from Unicode %s. */\n", utf8proc_unicode_version());
    print_table("upper_case_ranges", utf8proc_toupper);
    print_table("lower_case_ranges", utf8proc_tolower);
    return fflush(stdout) != 0 || ferror(stdout) ? EXIT_FAILURE : EXIT_SUCCESS;
}
