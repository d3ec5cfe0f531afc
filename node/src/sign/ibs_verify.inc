/* The public half of vBNN-IBS. A signature is authentic if h = H2(z G - h (R + c P0), ...). */

/* The identity has no encoding, and no honest signer leads to it. */
static moteseal_status ibs_encode_result(uint8_t *bytes, const jacobian *point,
                                         const moteseal_board *board)
{
    if (fp_is_zero_public(point->z)) {
        return MOTESEAL_NOT_AUTHENTIC;
    }
    point_encode(bytes, point, board);
    return MOTESEAL_OK;
}

/* sum = addend + k P0. Overwrites `addend`. */
static moteseal_status ibs_add_master_multiple(jacobian *sum, affine *addend, const scalar k,
                                               const uint8_t *table, const moteseal_board *board)
{
    const moteseal_status status = public_comb_multiply(sum, table, k, board);
    if (status != MOTESEAL_OK) {
        return status;
    }
    point_add_public(sum, addend);
    return fp_is_zero_public(sum->z) ? MOTESEAL_NOT_AUTHENTIC : MOTESEAL_OK;
}

static bool ibs_read_signer_point(affine *out, const uint8_t *signer, const moteseal_board *board)
{
    return point_decompress_public(out, &signer[MOTESEAL_IBS_IDENTITY_SIZE], false, board);
}

MOTESEAL_OWN_FRAME static moteseal_status
ibs_sum_key(jacobian *key, const uint8_t *signer, const uint8_t *table, const moteseal_board *board)
{
    affine point;
    scalar c;
    if (!ibs_read_signer_point(&point, signer, board)) {
        return MOTESEAL_NOT_AUTHENTIC;
    }
    ibs_key_challenge(c, signer);
    return ibs_add_master_multiple(key, &point, c, table, board);
}

moteseal_status CURVE(ibs_find_key)(uint8_t *key, const uint8_t *signer, const uint8_t *table,
                                    const moteseal_board *board)
{
    jacobian sum;
    const moteseal_status status = ibs_sum_key(&sum, signer, table, board);
    return status == MOTESEAL_OK ? ibs_encode_result(key, &sum, board) : status;
}

static bool ibs_read_response(scalar z, const uint8_t *signature)
{
    return scalar_decode(z, &signature[MOTESEAL_IBS_CHALLENGE_SIZE]);
}

static moteseal_status ibs_check(jacobian *commitment, const uint8_t *signature,
                                 const uint8_t *signer, const uint8_t *message, size_t size,
                                 const moteseal_board *board)
{
    uint8_t h[MOTESEAL_IBS_CHALLENGE_SIZE];
    if (fp_is_zero_public(commitment->z)) {
        return MOTESEAL_NOT_AUTHENTIC;
    }
    ibs_challenge(h, commitment, signer, message, size, board);
    return memcmp(h, signature, sizeof h) == 0 ? MOTESEAL_OK : MOTESEAL_NOT_AUTHENTIC;
}

/* Its frame is apart from that of the inversion, which is the deepest. */
MOTESEAL_OWN_FRAME static bool ibs_combine(jacobian *point, const affine *multiples,
                                           const uint8_t *signature, const moteseal_board *board)
{
    scalar h;
    scalar z;
    if (!ibs_read_response(z, signature)) {
        return false;
    }
    scalar_negate_if(z, 1);
    ibs_read_challenge(h, signature);
    combine_public(point, z, h, multiples, SHORT_WINDOW_BITS, board);
    return true;
}

/* Turns the signer's key K into h K - z G, which has the x of the commitment. Unless `encoded` is
 * null it gets K, which shares the inversion of its multiples. Fails if z is out of range. */
MOTESEAL_OWN_FRAME static bool ibs_recommit(jacobian *point, uint8_t *encoded,
                                            const uint8_t *signature, const moteseal_board *board)
{
    affine multiples[SHORT_ODD_MULTIPLES];
    odd_multiples(multiples, SHORT_ODD_MULTIPLES, point, board);
    if (encoded != NULL) {
        point_encode_affine(encoded, multiples);
    }
    return ibs_combine(point, multiples, signature, board);
}

moteseal_status CURVE(ibs_verify_cached)(const uint8_t *signature, const uint8_t *signer,
                                         const uint8_t *key, const uint8_t *message, size_t size,
                                         const moteseal_board *board)
{
    affine decoded;
    jacobian point;
    if (!point_decode_public(&decoded, key)) {
        return MOTESEAL_BAD_KEY;
    }
    point_from_affine(&point, &decoded);
    return ibs_recommit(&point, NULL, signature, board)
               ? ibs_check(&point, signature, signer, message, size, board)
               : MOTESEAL_NOT_AUTHENTIC;
}

moteseal_status CURVE(ibs_verify_first)(const uint8_t *signature, const uint8_t *signer,
                                        uint8_t *key, const uint8_t *message, size_t size,
                                        const uint8_t *table, const moteseal_board *board)
{
    jacobian point;
    const moteseal_status status = ibs_sum_key(&point, signer, table, board);
    if (status != MOTESEAL_OK) {
        return status;
    }
    return ibs_recommit(&point, key, signature, board)
               ? ibs_check(&point, signature, signer, message, size, board)
               : MOTESEAL_NOT_AUTHENTIC;
}

moteseal_status CURVE(ibs_make_hint)(uint8_t *hint, const uint8_t *signature, const uint8_t *key,
                                     const moteseal_board *board)
{
    affine point;
    scalar h;
    jacobian product;
    if (!point_decode_public(&point, key)) {
        return MOTESEAL_BAD_KEY;
    }
    ibs_read_challenge(h, signature);
    combine_with_point_public(&product, NULL, h, &point, board);
    return ibs_encode_result(hint, &product, board);
}

moteseal_status CURVE(ibs_verify_hinted)(const uint8_t *signature, const uint8_t *signer,
                                         const uint8_t *hint, const uint8_t *message, size_t size,
                                         const moteseal_board *board)
{
    affine point;
    scalar z;
    if (!point_decode_public(&point, hint) || !ibs_read_response(z, signature)) {
        return MOTESEAL_NOT_AUTHENTIC;
    }
    jacobian commitment;
    fp_negate(point.y);
    combine_with_sum_public(&commitment, z, &point, board);
    return ibs_check(&commitment, signature, signer, message, size, board);
}
