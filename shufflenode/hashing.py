"""Stable hashes, for identities and for seeds."""

from hashlib import sha256

import msgspec


def digest(*values: object) -> str:
    return sha256(msgspec.json.encode(values, order="sorted")).hexdigest()[:16]


def derive_seed(*values: object) -> int:
    """Give each purpose and step its own stream, so that a checkpoint needs no random state."""
    return int(digest(*values), 16) >> 1
