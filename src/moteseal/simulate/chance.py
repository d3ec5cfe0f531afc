"""All randomness in a simulation comes from here."""

from random import Random

from moteseal.keys import SecretKey, find_curve


def stream(seed: int, purpose: str) -> Random:
    """Each purpose has its own stream, so that adding a fault does not move the nodes.

    Random hashes a text seed with SHA-512, which is the same in every process.
    """
    return Random(f"{seed}/{purpose}")


def random_secret(curve: str, chance: Random) -> SecretKey:
    """It comes from the seed, so it protects nothing."""
    bits = 8 * (find_curve(curve).scalar_size - 1)
    return SecretKey.from_number(curve, 1 + chance.getrandbits(bits))
