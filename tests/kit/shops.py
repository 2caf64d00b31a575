"""Shops that sign nobody in, and an order system of someone else's."""

from retinue.graphs.support.shop import Shop

EMAIL = {"email": "jing.chen@example.com"}
JING = "chen_jing"


def imported_shop(where):
    """The demo shop's records, as if they were imported."""
    shop = Shop(where)
    shop.fill(shop.export(), replace=True)
    return shop


class OwnSystem:
    """It has the seven methods of the first release's `OrderSystem`, and nothing else."""

    __hash__ = None

    def __init__(self, shop):
        for name in ("default_customer", "find_customers", "account", "products", "change", "open_ticket", "tickets"):
            setattr(self, name, getattr(shop, name))
