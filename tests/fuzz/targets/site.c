#include "site.h"

enum {
    TAKES_NO_NONCES = 1,
    SIGNING_FAILS = 2,
    LARGEST_REPORT = 2100, /* over two of the largest blocks */
};

static uint8_t *replace_report(uint8_t *old, size_t size, size_t salt)
{
    free(old);
    uint8_t *report = exact_buffer((input){(const uint8_t *)"", 0}, size);
    for (size_t i = 0; i < size; i++) {
        report[i] = (uint8_t)(salt + i + i / 251);
    }
    return report;
}

static moteseal_status sign(void *context, const uint8_t *nonce, size_t nonce_size,
                            moteseal_web_report *report)
{
    site *node = context;
    REQUIRE(nonce_size >= 1 && nonce_size <= MOTESEAL_NONCE_MAX);
    REQUIRE(node->signatures == 0 || node->now_ms - node->signed_ms >= SITE_NONCE_INTERVAL_MS);
    node->signatures++;
    node->signed_ms = node->now_ms;
    if (node->signing_fails) {
        return MOTESEAL_STORAGE_FAILED;
    }
    node->fresh_size = 100 + nonce_size;
    node->fresh = replace_report(node->fresh, node->fresh_size, nonce[nonce_size - 1]);
    *report = (moteseal_web_report){node->fresh, node->fresh_size};
    return MOTESEAL_OK;
}

void site_open(site *node, input *in)
{
    const uint8_t options = take_byte(in);
    *node = (site){.now_ms = UINT32_MAX - 5000, .signing_fails = options & SIGNING_FAILS};
    const moteseal_web_settings settings = {
        .sign = options & TAKES_NO_NONCES ? NULL : sign,
        .context = node,
        .nonce_interval_ms = SITE_NONCE_INTERVAL_MS,
        .observers = node->observers,
        .observer_count = COUNT_OF(node->observers),
    };
    moteseal_web_start(&node->web, &settings);
    site_publish(node, take_pair(in));
}

void site_close(site *node)
{
    free(node->latest);
    free(node->fresh);
}

void site_publish(site *node, size_t size)
{
    node->latest_size = size % LARGEST_REPORT;
    node->latest = replace_report(node->latest, node->latest_size, size);
    moteseal_web_publish(&node->web, node->latest, node->latest_size);
}

static bool holds(const uint8_t *report, size_t size, input part, size_t offset)
{
    return size != 0 && offset + part.size <= size &&
           memcmp(report + offset, part.bytes, part.size) == 0;
}

bool site_serves(const site *node, input part, size_t offset, size_t size)
{
    return (size == node->latest_size && holds(node->latest, size, part, offset)) ||
           (size == node->fresh_size && holds(node->fresh, size, part, offset));
}
