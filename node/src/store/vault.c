/* Indices only rise, and go round the region's slots. That no secret comes out twice rests on the
 * tag and the spent mark alone: a wrong idea of where the queue ends can only lose some.
 *
 * A take returns a secret only if its tag holds for the next index, and the saved mark is above
 * that index. If it is not, the mark first moves up by a lease. An opening begins at the mark, so
 * each index is taken at most once. Each secret has one index, since a put wipes its argument even
 * when it fails.
 *
 * - A power cut while the mark is saved: no secret has left, and at most a lease of them is lost.
 * - An old copy of the chip: its spent secrets lie below the mark, and fail at any other index.
 * - Changed or swapped slots: their tags fail, and they are passed over.
 * - Another node's chip, a new export or erased internal storage: the keys differ, so it is empty.
 * - Two openings at once: the second to move the mark fails, and closes.
 *
 * An opening finds the end of the queue by bisection, and reads under 2 KB. */
#include "moteseal/vault.h"

#include "../base/libc.h"
#include "../base/wipe_stack.h"
#include "blocks.h"
#include "moteseal/wipe.h"
#include "vault_mark.h"
#include "vault_refresh.h"

#define TRIES_PER_TAKE 8U
#define BLANK 0xffU

/* Nothing is put from here on, so that adding a lap or a lease to an index cannot overflow. */
#define INDEX_LIMIT UINT32_C(0xe0000000)

MOTESEAL_DEFINE_WIPE_STACK(wipe_stack, MOTESEAL_SECRET_STACK(32) + MOTESEAL_VAULT_SLOT_MAX)

static size_t slot_size(const moteseal_vault *vault)
{
    return MOTESEAL_VAULT_TAG_SIZE + vault->secret_size;
}

static uint32_t stride(const moteseal_vault *vault)
{
    return (uint32_t)moteseal_whole_blocks(MOTESEAL_WRITE_SIZE(vault->flash), slot_size(vault));
}

static uint32_t first_in_unit(const moteseal_vault *vault, uint32_t index)
{
    return index - index % vault->unit_slots;
}

static uint32_t address_of(const moteseal_vault *vault, uint32_t index)
{
    const uint32_t unit = index / vault->unit_slots % vault->units;
    return vault->start + unit * vault->flash->unit_size +
           index % vault->unit_slots * stride(vault);
}

typedef enum slot_state {
    UNREADABLE,
    UNUSED,
    USED,
} slot_state;

static slot_state read_slot(const moteseal_vault *vault, uint32_t index, uint8_t *slot)
{
    const moteseal_flash *flash = vault->flash;
    if (!flash->read(flash->context, address_of(vault, index), slot, slot_size(vault))) {
        if (MOTESEAL_WRITE_SIZE(flash) == 0) {
            return UNREADABLE;
        }
        memset(slot, 0, slot_size(vault)); /* a torn block: its tag fails, and it is passed over */
    }
    for (size_t i = 0; i < slot_size(vault); i++) {
        if (slot[i] != BLANK) {
            return USED;
        }
    }
    return UNUSED;
}

static bool write_slot(const moteseal_vault *vault, uint32_t index, const uint8_t *slot)
{
    const moteseal_flash *flash = vault->flash;
    const uint32_t address = address_of(vault, index);
    return MOTESEAL_WRITE_SIZE(flash) != 0
               ? moteseal_blocks_write_flash(flash, address, slot, slot_size(vault))
               : flash->write(flash->context, address, slot, slot_size(vault));
}

/* Moves `*index` on to the first authentic slot before `end`, and leaves that open in `slot`. */
static moteseal_status find_secret(const moteseal_vault *vault, uint32_t *index, uint32_t end,
                                   uint8_t *slot)
{
    for (; *index < end; ++*index) {
        const slot_state state = read_slot(vault, *index, slot);
        if (state == UNREADABLE) {
            return MOTESEAL_STORAGE_FAILED;
        }
        if (state == USED && moteseal_vault_unseal(vault, *index, slot)) {
            return MOTESEAL_OK;
        }
    }
    return MOTESEAL_NOT_AUTHENTIC;
}

/* Bisects for the last unit that this lap has reached. Two slots speak for a unit, in case one is
 * damaged. Leaves the tail at the first of them, or gives MOTESEAL_NOT_AUTHENTIC. */
static moteseal_status find_last_unit(moteseal_vault *vault, uint8_t *slot)
{
    const uint32_t base = first_in_unit(vault, vault->head);
    uint32_t reached = 0;
    uint32_t limit = vault->units;
    while (reached < limit) {
        const uint32_t unit = reached + (limit - reached) / 2;
        const uint32_t first = unit == 0 ? vault->head : base + unit * vault->unit_slots;
        uint32_t index = first;
        const moteseal_status status = find_secret(vault, &index, first + 2, slot);
        if (status == MOTESEAL_STORAGE_FAILED) {
            return status;
        }
        if (status == MOTESEAL_OK) {
            vault->tail = first;
            reached = unit + 1;
        } else {
            limit = unit;
        }
    }
    return reached > 0 ? MOTESEAL_OK : MOTESEAL_NOT_AUTHENTIC;
}

/* Within the last unit, bisects for the first blank slot. Torn slots count as used. */
static moteseal_status find_tail(moteseal_vault *vault)
{
    uint8_t slot[MOTESEAL_VAULT_SLOT_MAX];
    vault->tail = vault->head;
    const moteseal_status status = find_last_unit(vault, slot);
    moteseal_wipe(slot, sizeof slot);
    if (status != MOTESEAL_OK) {
        return status == MOTESEAL_NOT_AUTHENTIC ? MOTESEAL_OK : status;
    }
    vault->erased_end = first_in_unit(vault, vault->tail) + vault->unit_slots;
    uint32_t limit = vault->erased_end;
    while (vault->tail < limit) {
        const uint32_t middle = vault->tail + (limit - vault->tail) / 2;
        const slot_state state = read_slot(vault, middle, slot);
        if (state == UNREADABLE) {
            return MOTESEAL_STORAGE_FAILED;
        }
        if (state == USED) {
            vault->tail = middle + 1;
        } else {
            limit = middle;
        }
    }
    return MOTESEAL_OK;
}

static bool suits(const moteseal_flash *flash, uint32_t start, uint32_t size, size_t secret_size)
{
    return flash != NULL && flash->read != NULL && flash->write != NULL && flash->erase != NULL &&
           (flash->sector_units == 0 || flash->refresh != NULL) &&
           moteseal_blocks_suit(MOTESEAL_WRITE_SIZE(flash), flash->unit_size) &&
           flash->unit_size >= MOTESEAL_VAULT_TAG_SIZE + secret_size && start <= flash->size &&
           size <= flash->size - start && start % flash->unit_size == 0 &&
           size % flash->unit_size == 0 && size / flash->unit_size >= 2;
}

MOTESEAL_OWN_FRAME static moteseal_status resume(moteseal_vault *vault)
{
    uint8_t name[MOTESEAL_VAULT_NAME_SIZE];
    moteseal_status status = moteseal_vault_load_mark(vault, name);
    if (status == MOTESEAL_OK) {
        status = moteseal_vault_derive_keys(vault, name);
    }
    return status == MOTESEAL_OK ? find_tail(vault) : status;
}

/* The size stays, so that a put can still wipe what it is given. */
static void shut(moteseal_vault *vault)
{
    const uint8_t secret_size = vault->secret_size;
    moteseal_wipe(vault, sizeof *vault);
    vault->secret_size = secret_size;
}

moteseal_status moteseal_vault_open(moteseal_vault *vault, moteseal_node *node,
                                    const moteseal_flash *flash, uint32_t start, uint32_t size,
                                    size_t secret_size)
{
    *vault = (moteseal_vault){.flash = flash, .start = start};
    if (secret_size == 0 || secret_size > MOTESEAL_VAULT_SECRET_MAX) {
        return MOTESEAL_BAD_INPUT;
    }
    vault->secret_size = (uint8_t)secret_size; /* first, for the reason that shut keeps it */
    if (node == NULL || !suits(flash, start, size, secret_size)) {
        return MOTESEAL_BAD_INPUT;
    }
    vault->node = node;
    vault->units = size / flash->unit_size;
    vault->unit_slots = flash->unit_size / stride(vault);
    const moteseal_status status = resume(vault);
    wipe_stack();
    if (status != MOTESEAL_OK) {
        shut(vault);
    }
    return status;
}

uint32_t moteseal_vault_count(const moteseal_vault *vault)
{
    return vault->tail - vault->head;
}

uint32_t moteseal_vault_room(const moteseal_vault *vault)
{
    if (vault->node == NULL || vault->tail >= INDEX_LIMIT) {
        return 0;
    }
    return first_in_unit(vault, vault->head) + vault->units * vault->unit_slots - vault->tail;
}

/* Makes the slot at the tail blank, by erasing its unit or by passing over used ones. */
static moteseal_status prepare_tail(moteseal_vault *vault, uint8_t *slot)
{
    for (; vault->tail < vault->erased_end; vault->tail++) {
        const slot_state state = read_slot(vault, vault->tail, slot);
        if (state != USED) {
            return state == UNUSED ? MOTESEAL_OK : MOTESEAL_STORAGE_FAILED;
        }
    }
    if (moteseal_vault_room(vault) == 0) {
        return MOTESEAL_NO_ROOM;
    }
    const uint32_t first = first_in_unit(vault, vault->tail);
    /* A start that found no secret may have passed over a lease, whose units have had no turn. */
    const uint32_t passed = vault->erased_end == 0 ? MOTESEAL_VAULT_LEASE : 0;
    const uint32_t since = first > passed ? first - passed : 0;
    if (!moteseal_vault_refresh(vault, since / vault->unit_slots, first / vault->unit_slots) ||
        !vault->flash->erase(vault->flash->context, address_of(vault, first))) {
        return MOTESEAL_STORAGE_FAILED;
    }
    vault->erased_end = first + vault->unit_slots;
    return MOTESEAL_OK;
}

MOTESEAL_OWN_FRAME static moteseal_status put(moteseal_vault *vault, const uint8_t *secret)
{
    uint8_t slot[MOTESEAL_VAULT_SLOT_MAX];
    const moteseal_status status = prepare_tail(vault, slot);
    if (status != MOTESEAL_OK) {
        return status;
    }
    const uint32_t index = vault->tail++; /* even if the write fails: a worn slot is passed over */
    memcpy(&slot[MOTESEAL_VAULT_TAG_SIZE], secret, vault->secret_size);
    moteseal_vault_seal(vault, index, slot);
    uint8_t stored[MOTESEAL_VAULT_SLOT_MAX];
    const bool written = write_slot(vault, index, slot) &&
                         read_slot(vault, index, stored) == USED &&
                         memcmp(stored, slot, slot_size(vault)) == 0;
    return written ? MOTESEAL_OK : MOTESEAL_STORAGE_FAILED;
}

moteseal_status moteseal_vault_put(moteseal_vault *vault, uint8_t *secret)
{
    const moteseal_status status =
        moteseal_vault_room(vault) == 0 ? MOTESEAL_NO_ROOM : put(vault, secret);
    moteseal_wipe(secret, vault->secret_size);
    wipe_stack();
    return status;
}

MOTESEAL_OWN_FRAME static moteseal_status take(moteseal_vault *vault, uint8_t *secret)
{
    uint8_t slot[MOTESEAL_VAULT_SLOT_MAX];
    const uint32_t end =
        moteseal_vault_count(vault) < TRIES_PER_TAKE ? vault->tail : vault->head + TRIES_PER_TAKE;
    moteseal_status status = find_secret(vault, &vault->head, end, slot);
    if (status == MOTESEAL_OK) {
        if (moteseal_vault_spend(vault, vault->head++) == MOTESEAL_OK) {
            memcpy(secret, &slot[MOTESEAL_VAULT_TAG_SIZE], vault->secret_size);
        } else {
            shut(vault);
            status = MOTESEAL_STORAGE_FAILED;
        }
    }
    moteseal_wipe(slot, sizeof slot);
    return status;
}

moteseal_status moteseal_vault_take(moteseal_vault *vault, uint8_t *secret)
{
    const moteseal_status status = take(vault, secret);
    wipe_stack();
    return status;
}
