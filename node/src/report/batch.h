/* A report of packed rows under one signature. docs/formats/mesh.md has the format. */
#ifndef MOTESEAL_REPORT_BATCH_H
#define MOTESEAL_REPORT_BATCH_H

#include "moteseal/report.h"

/* The digest of the channels, the schedule, and the first row's round. */
#define MOTESEAL_BATCH_CONTEXT_SIZE 34U

/* An outcome has only this much: the name of a command, and what became of it. */
#define MOTESEAL_BATCH_OUTCOME_SIZE 16U

typedef struct moteseal_batch {
    uint8_t context[MOTESEAL_BATCH_CONTEXT_SIZE];
    const uint8_t *rows;
    size_t rows_size;
    const uint8_t *nonce;
    size_t nonce_size;
    bool is_outcome;
} moteseal_batch;

/* As moteseal_report_sign. With a null `report` it only measures, and gives MOTESEAL_NO_ROOM. */
MOTESEAL_MUST_USE moteseal_status moteseal_batch_sign(moteseal_node *node,
                                                      const moteseal_batch *batch, uint8_t *report,
                                                      size_t capacity, size_t *size);

#endif
