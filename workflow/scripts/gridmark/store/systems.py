"""The name under which a system's results are stored."""

import re

from gridmark.base.digests import digest


def system_name(product: str, identity: object) -> str:
    """A few words of the product's name, then a digest of all that identifies the hardware."""
    words = re.findall(r"[a-z0-9]+", re.sub(r"\((r|tm)\)|@.*|\d+-core|processor|cpu", "", product.lower()))
    return "-".join([*words[:5], digest(identity)[:6]])
