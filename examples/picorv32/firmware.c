/* Classifies rows in the core, loads a second model, and classifies them again. */
#include "bnc_bus.h"
#include "data.h" /* ROWS, rows and second_image, which run.py writes */

#define CLASSIFIER 0x40000000u
#define CONSOLE (*(volatile int32_t *)0x10000000u)

static void classify_rows(struct bnc_bus *bus)
{
    uint8_t sample[BNC_PACKED_BYTES];
    int row;
    CONSOLE = (int32_t)bnc_bus_read(bus, BNC_REG_MODEL_HASH);
    for (row = 0; row < ROWS; row++) {
        if (bnc_pack_integers(sample, rows[row], NULL) == 0) CONSOLE = bnc_bus_classify(bus, sample);
    }
}

int main(void)
{
    struct bnc_bus bus;
    if (bnc_bus_open(&bus, CLASSIFIER) != 0) return 1;
    classify_rows(&bus);
    if (bnc_bus_load(&bus, second_image, sizeof second_image) != 0) return 1;
    classify_rows(&bus);
    return 0;
}
