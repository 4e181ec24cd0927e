"""Encrypts a standby's commands and the leader's answers, which may hold a password, a PIN or a new token.

They pass through PostgreSQL, and so reach its data files and perhaps its log of statements. Each leader makes a key
pair, and each command another. The private keys are only ever in memory, so nothing on a disk can open what was sent.
"""

from nacl.encoding import Base64Encoder
from nacl.exceptions import CryptoError
from nacl.public import Box, PrivateKey, PublicKey


class NotForUs(Exception):
    """It was sealed for another key."""


class Seal:
    """What one end of an exchange shares with the other."""

    def __init__(self, box: Box) -> None:
        self._box = box

    def close(self, text: str) -> str:
        return self._box.encrypt(text.encode(), encoder=Base64Encoder).decode()

    def open(self, sealed: str) -> str:
        try:
            return self._box.decrypt(sealed.encode(), encoder=Base64Encoder).decode()
        except CryptoError:
            raise NotForUs from None


class KeyPair:
    def __init__(self) -> None:
        self._private = PrivateKey.generate()
        self.public = self._private.public_key.encode(Base64Encoder).decode()

    def seal_with(self, their_public: str) -> Seal:
        return Seal(Box(self._private, PublicKey(their_public.encode(), Base64Encoder)))
