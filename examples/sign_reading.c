/* Sign a reading, which any client can check against the node's certificate. */
#include "board.h"
#include "identity.h" /* from `moteseal fleet export` */
#include "moteseal/report.h"

int main(void)
{
    const moteseal_reading reading = {
        .name = "temperature", .unit = "Cel", .mantissa = 2150, .exponent = -2};
    moteseal_node node;
    uint8_t report[200];
    size_t size = 0;

    moteseal_status status = moteseal_node_start_compiled(&node, board_start(), moteseal_identity);
    if (status == MOTESEAL_OK) {
        status =
            moteseal_report_sign(&node, &reading, 1, NULL, NULL, 0, report, sizeof report, &size);
    }
    if (status == MOTESEAL_OK) {
        radio_send(report, size);
    }
    return (int)status;
}
