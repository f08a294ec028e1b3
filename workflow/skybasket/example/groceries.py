"""A synthetic grocery order file, with bundles worth finding. The same seed gives the same file."""

import csv
import datetime
import itertools
import random
from collections.abc import Iterator
from typing import Any, NamedTuple, TextIO


class Product(NamedTuple):
    name: str
    price: float
    popularity: int  # How often it is picked on its own, relative to the others.


SHELVES = {
    "DAI": [
        ("Whole milk", 1.15, 90), ("Eggs", 2.40, 60), ("Butter", 2.20, 35), ("Cheddar", 3.60, 30),
        ("Yogurt", 1.60, 35), ("Parmesan", 4.90, 5), ("Brie", 4.20, 4), ("Cream", 1.40, 12),
    ],
    "BAK": [
        ("Sliced bread", 1.30, 80), ("Baguette", 1.10, 20), ("Croissants", 2.50, 10), ("Burger buns", 1.70, 4),
        ("Tortillas", 1.80, 5), ("Crackers", 1.90, 8),
    ],
    "PRO": [
        ("Bananas", 1.05, 85), ("Apples", 2.10, 45), ("Tomatoes", 1.90, 40), ("Onions", 0.95, 35),
        ("Potatoes", 1.60, 35), ("Avocados", 2.60, 10), ("Lemons", 1.20, 14), ("Grapes", 2.70, 14),
        ("Basil", 1.30, 4), ("Asparagus", 3.20, 4), ("Lettuce", 1.00, 25), ("Carrots", 0.70, 30),
    ],
    "MEA": [
        ("Chicken breast", 5.80, 22), ("Ground beef", 5.20, 10), ("Bacon", 3.40, 12), ("Salmon fillets", 8.90, 4),
        ("Sausages", 3.90, 8), ("Ribeye steak", 13.50, 2),
    ],
    "PAN": [
        ("Spaghetti", 1.20, 14), ("Tomato sauce", 1.90, 10), ("Rice", 1.80, 18), ("Olive oil", 7.40, 6),
        ("Salsa", 2.20, 4), ("Cereal", 3.10, 22), ("Jam", 2.30, 8), ("Coffee beans", 7.90, 10), ("Tea", 2.60, 14),
        ("Chocolate", 1.90, 30), ("Crisps", 1.70, 28),
    ],
    "DRI": [
        ("Orange juice", 2.70, 22), ("Sparkling water", 0.80, 25), ("Cola", 1.90, 24), ("Lager", 8.50, 7),
        ("Red wine", 9.80, 6), ("White wine", 8.90, 5), ("Champagne", 34.00, 1),
    ],
    "HOM": [
        ("Charcoal", 6.50, 1), ("Nappies", 9.20, 2), ("Baby wipes", 2.10, 2), ("Toilet paper", 4.80, 14),
        ("Washing-up liquid", 1.60, 10),
    ],
}  # fmt: skip
PRODUCTS = {
    f"{shelf}-{number:03}": Product(*product)
    for shelf, products in SHELVES.items()
    for number, product in enumerate(products, 1)
}
CATEGORIES: dict[str, dict[str, tuple[str, ...]]] = {
    "Dairy": {
        "Milk and cream": ("Whole milk", "Cream", "Yogurt"), "Cheese": ("Cheddar", "Parmesan", "Brie"),
        "Eggs and butter": ("Eggs", "Butter"),
    },
    "Bakery": {
        "Bread": ("Sliced bread", "Baguette", "Burger buns", "Tortillas"), "Pastries": ("Croissants",),
        "Biscuits": ("Crackers",),
    },
    "Produce": {
        "Fruit": ("Bananas", "Apples", "Avocados", "Lemons", "Grapes"),
        "Vegetables": ("Onions", "Potatoes", "Asparagus", "Carrots"), "Salad": ("Tomatoes", "Basil", "Lettuce"),
    },
    "Meat and fish": {
        "Beef": ("Ground beef", "Ribeye steak"), "Pork": ("Bacon", "Sausages"), "Poultry": ("Chicken breast",),
        "Fish": ("Salmon fillets",),
    },
    "Pantry": {
        "Pasta and rice": ("Spaghetti", "Rice"), "Sauces and oils": ("Tomato sauce", "Olive oil", "Salsa"),
        "Breakfast": ("Cereal", "Jam"), "Coffee and tea": ("Coffee beans", "Tea"), "Snacks": ("Chocolate", "Crisps"),
    },
    "Drinks": {
        "Soft drinks": ("Orange juice", "Sparkling water", "Cola"), "Beer": ("Lager",),
        "Wine": ("Red wine", "White wine", "Champagne"),
    },
    "Household": {
        "Barbecue": ("Charcoal",), "Baby care": ("Nappies", "Baby wipes"),
        "Cleaning": ("Toilet paper", "Washing-up liquid"),
    },
    "Services": {"Fees": ("Delivery",)},
}  # fmt: skip
REGULARS = 400  # A store's customers with a loyalty card.
GUESTS = 0.15  # The share of orders without one.
STORES = ("Harbour", "Hillside", "Station")
# What shoppers come for, and its share of the orders at each store.
BUNDLES = {
    ("Spaghetti", "Ground beef", "Tomato sauce", "Parmesan"): (0.05, 0.07, 0.06),
    ("Red wine", "Brie", "Crackers"): (0.04, 0.02, 0.08),
    ("Salmon fillets", "White wine", "Lemons"): (0.10, 0.01, 0.01),
    ("Charcoal", "Sausages", "Lager", "Burger buns"): (0.01, 0.08, 0.00),
    ("Coffee beans", "Croissants"): (0.02, 0.02, 0.09),
    ("Nappies", "Baby wipes"): (0.02, 0.05, 0.01),
}
DELIVERY = ("FEE-001", "Delivery", 1, "5.95")
HEADER = (
    "Order ID",
    "Date",
    "Store",
    "SKU",
    "Description",
    "Quantity",
    "Unit Price",
    "Customer ID",
    "Department",
    "Category",
)


def _orders(count: int, seed: int) -> Iterator[tuple[object, ...]]:
    rng = random.Random(seed)
    skus = {product.name: sku for sku, product in PRODUCTS.items()}
    weights = [product.popularity for product in PRODUCTS.values()]
    for number in range(count):
        store, day = (
            rng.randrange(len(STORES)),
            datetime.date(2025, 1, 1) + datetime.timedelta(365 * number // count),
        )
        basket = dict.fromkeys(rng.choices(list(PRODUCTS), weights, k=1 + int(rng.expovariate(0.3))))
        for bundle, shares in BUNDLES.items():
            if rng.random() < shares[store]:
                basket |= dict.fromkeys(skus[name] for name in bundle if rng.random() < 0.92)
        scale = 1
        if number % 2500 == 1234:  # A caterer's order: huge, and of no use for planning shelves.
            basket, scale = dict.fromkeys(rng.sample(list(PRODUCTS), 22)), 70
        order = (f"G{100_001 + number}", day, STORES[store])
        for sku in basket:
            name, price, _ = PRODUCTS[sku]
            offer = 0.8 if rng.random() < 0.07 else 1
            yield *order, sku, name, scale * rng.choices((1, 2, 3), (72, 22, 6))[0], f"{price * offer:.2f}"
        if rng.random() < 0.3:
            yield *order, *DELIVERY


def _with_context(lines: Iterator[tuple[Any, ...]], seed: int) -> Iterator[tuple[object, ...]]:
    rng = random.Random(f"customers {seed}")
    paths = {
        name: (department, category)
        for department, categories in CATEGORIES.items()
        for category, names in categories.items()
        for name in names
    }
    for (_, _, store), order in itertools.groupby(lines, key=lambda line: line[:3]):
        card = 1001 + STORES.index(store) * REGULARS + int(REGULARS * rng.random() ** 2)  # Some come far more often.
        customer = "" if rng.random() < GUESTS else f"C{card}"
        yield from ((*line, customer, *paths[line[4]]) for line in order)


def write_example(file: TextIO, orders: int = 8000, seed: int = 7) -> None:
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(["Synthetic grocery orders made by `skybasket example`. No real shop or shopper is in them."])
    writer.writerow(HEADER)
    writer.writerows(_with_context(_orders(orders, seed), seed))
