// Signs a reading every 30 seconds, and prints the report in hexadecimal.
#include <EEPROM.h>
#include <moteseal.h>

#include "identity.h" // from `moteseal fleet export`, anew for each upload

moteseal_board board;
moteseal_node node;

bool readEeprom(void *, size_t offset, uint8_t *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        bytes[i] = EEPROM.read(offset + i);
    }
    return true;
}

bool writeEeprom(void *, size_t offset, const uint8_t *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        EEPROM.update(offset + i, bytes[i]);
    }
    eeprom_busy_wait();
    return true;
}

void setup()
{
    Serial.begin(115200);
    board.storage_size = EEPROM.length();
    board.read = readEeprom;
    board.write = writeEeprom;
    if (moteseal_node_start_compiled(&node, &board, moteseal_identity) != MOTESEAL_OK) {
        Serial.println(F("the node cannot start"));
    }
}

void loop()
{
    const moteseal_reading reading = {"temperature", "Cel", 2150, -2};
    uint8_t report[200];
    size_t size;
    if (moteseal_report_sign(&node, &reading, 1, NULL, NULL, 0, report, sizeof report, &size) ==
        MOTESEAL_OK) {
        for (size_t i = 0; i < size; i++) {
            Serial.print(report[i] >> 4, HEX);
            Serial.print(report[i] & 15, HEX);
        }
        Serial.println();
    }
    delay(30000);
}
