/* Two lines, each with a formula in Excel's or OpenDocument's spelling. */
#include "actors/judge/read/formula.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_BUF struct buf input = fuzz_input(data, size);
    AUTO_FREE char *one = fuzz_take_line(&input), *other = fuzz_take_line(&input);
    AUTO_FREE char *translated = formula_from_odf(one), *spaced = xformat(" %s", translated);
    assert(formula_same(translated, spaced));
    assert(formula_same(translated, other) == formula_same(other, translated));

    /* A copy that does not move is the same formula. */
    AUTO_FREE char *down = formula_shift(other, 2, 0), *up = formula_shift(other, -2, -2);
    AUTO_FREE char *still = formula_shift(down, 0, 0);
    assert(formula_same(down, still) && !*up == !*other);
    return 0;
}
