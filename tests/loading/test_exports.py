"""The exports that are known by their headers load rightly with no option. The rows are made up."""

# ruff: noqa: E501

from decimal import Decimal as D

import pandas as pd
import pytest

from helpers import offers, stored_lines, write_text
from skybasket.loading.columns.exports import EXPORTS

SHOPIFY = """\
Name,Email,Financial Status,Paid at,Fulfillment Status,Currency,Subtotal,Shipping,Taxes,Total,Discount Code,\
Discount Amount,Created at,Lineitem quantity,Lineitem name,Lineitem price,Lineitem compare at price,Lineitem sku,\
Lineitem fulfillment status,Cancelled at,Refunded Amount,Id,Lineitem discount
#1,a@example.com,paid,,fulfilled,EUR,12.00,4.00,0,16.00,THREE,3.00,2025-03-01 10:59:16 +0100,1,Tea,10.00,12.00,T,fulfilled,,0.00,901,0.00
#1,a@example.com,,,,,,,,,,,2025-03-01 10:59:16 +0100,1,Jam,5.00,,,fulfilled,,,,0.00
#2,b@example.com,voided,,unfulfilled,EUR,100.00,0.00,0,100.00,,0.00,2025-03-02 09:00:00 +0100,1,Tea,10.00,,T,pending,,0.00,902,0.00
#2,b@example.com,,,,,,,,,,,2025-03-02 09:00:00 +0100,1,Ham,90.00,,H,pending,,,,0.00
#3,b@example.com,pending,,unfulfilled,EUR,15.00,0.00,0,15.00,,0.00,2025-03-03 09:00:00 +0100,1,Tea,10.00,,T,pending,2025-03-04 09:00:00 +0100,0.00,903,0.00
#3,b@example.com,,,,,,,,,,,2025-03-03 09:00:00 +0100,1,Jam,5.00,,,pending,,,,0.00
#4,,paid,,unfulfilled,EUR,20.00,4.00,0,20.00,FREESHIP,4.00,2025-03-05 09:00:00 +0100,2,Tea,10.00,,T,pending,,0.00,904,0.00
#5,a@example.com,paid,,fulfilled,EUR,13.00,0.00,0,13.00,,2.00,2025-03-06 09:00:00 +0100,1,Tea,10.00,,T,fulfilled,,0.00,905,0.00
#5,a@example.com,,,,,,,,,,,2025-03-06 09:00:00 +0100,1,Jam,5.00,,,fulfilled,,,,2.00"""

# Each file, and its lines as transaction, item and utility.
FILES = {
    "Shopify": (SHOPIFY, "#1 Jam 4, #1 T 8, #4 T 20, #5 Jam 3, #5 T 10"),
    "WooCommerce by item": (
        """\
order_id,order_number,date,status,discount_total,order_total,refunded_total,order_currency,customer_id,item_id,\
item_product_id,item_name,item_sku,item_price,item_quantity,item_subtotal,item_total,item_refunded,item_refunded_qty
11,11,2025-03-01 10:00:00,completed,2.50,22.50,0,EUR,7,1,51,Tea,T,10,2,20,18,0,0
11,11,2025-03-01 10:00:00,completed,2.50,22.50,0,EUR,7,2,52,Jam,,5,1,5,4.50,0,0
12,12,2025-03-02 10:00:00,failed,0,10,0,EUR,0,3,51,Tea,T,10,1,10,10,0,0
13,13,2025-03-03 10:00:00,processing,0,30,10,EUR,0,4,51,Tea,T,10,3,30,30,10,-1""",
        "11 Jam 4.5, 11 T 18, 13 T 20",
    ),
    "WooCommerce's Advanced Order Export": (
        """\
Order Number,Order Status,Order Date,Email (Billing),Cart Discount Amount,Order Total Amount,SKU,Item #,Item Name,\
Quantity (- Refund),Item Cost,Coupon Code,Discount Amount
11,Completed,2025-03-01 10:00,a@example.com,2.5,22.5,T,1,Tea,2,9,TEN,2.5
11,Completed,2025-03-01 10:00,a@example.com,2.5,22.5,,2,Jam,1,4.5,TEN,2.5
12,Cancelled,2025-03-02 10:00,b@example.com,0,10,T,1,Tea,1,10,,""",
        "11 Jam 4.5, 11 T 18",
    ),
    "WooCommerce Analytics": (
        """\
Date,Order #,Status,Customer,Customer type,Product(s),Items sold,Coupon(s),Net sales
2025-03-01 10:00:00,11,completed,A,new,"2\xd7 Tea,green, 1\xd7 Jam",3,,25
2025-03-02 10:00:00,12,refunded,B,new,1\xd7 Jam,1,,5""",
        "11 Jam 1, 11 Tea,green 1",
    ),
    "Square": (
        """\
Date,Time,Time Zone,Category,Item,Qty,Price Point Name,SKU,Modifiers Applied,Gross Sales,Discounts,Net Sales,Tax,\
Transaction ID,Payment ID,Event Type,Location,Customer ID,Count
2025-03-01,14:47:18,Pacific Time (US & Canada),Drinks,Tea,3.0,Regular,T,,$24.00,-$12.00,$12.00,$1.00,aB1,p1,Payment,Main,,3
2025-03-01,14:47:18,Pacific Time (US & Canada),Food,Jam,1.0,Regular,"",,"$1,005.00",$0.00,"$1,005.00",$0.00,aB1,p1,Payment,Main,,1
2025-03-02,09:00:00,Pacific Time (US & Canada),Drinks,Tea,-1,Regular,T,,-$8.00,$4.00,-$4.00,-$0.33,cD2,p1,Refund,Main,,-1""",
        "aB1 Jam 1005, aB1 T 12, cD2 T -4",
    ),
    "Toast": (
        """\
Location,Order Id,Order #,Sent Date,Order Date,Check Id,Item Selection Id,Item Id,Master Id,SKU,Menu Item,Gross Price,\
Discount,Net Price,Qty,Tax,Void?,Deferred
Main,1200000000000000001,1,3/21/25 11:38 AM,3/21/25 11:38 AM,5,71,81,91,,Tea,7.00,0.68,6.32,2.0,0.25000000,false,false
Main,1200000000000000001,1,3/21/25 11:38 AM,3/21/25 11:38 AM,5,72,82,92,,Pie,9.00,0.00,9.00,1.0,0E-8,true,false
Main,1200000000000000002,1,3/22/25 11:38 AM,3/22/25 11:38 AM,6,73,82,92,,Pie,9.00,0.00,9.00,1.0,0E-8,false,false""",
        "1200000000000000001 Tea 6.32, 1200000000000000002 Pie 9",
    ),
    "Toast's short report": (
        """\
Location,Order #,Sent Date,Menu Item,Menu Group,Net Price,Qty,Void?
Main,17,3/21/2025 9:06,Tea,Drinks,16,2,FALSE
Main,17,3/21/2025 9:26,Pie,Food,9,1,FALSE
Main,17,3/22/2025 9:06,Pie,Food,9,1,FALSE""",
        "Main / 3/21/2025 / 17 Pie 9, Main / 3/21/2025 / 17 Tea 16, Main / 3/22/2025 / 17 Pie 9",
    ),
    "Amazon's all orders": (
        """\
amazon-order-id|merchant-order-id|purchase-date|last-updated-date|order-status|product-name|sku|asin|item-status|\
quantity|currency|item-price|item-tax|shipping-price|item-promotion-discount|ship-promotion-discount|ship-state
111-1||2025-03-01T08:04:21+00:00|2025-03-03T08:04:21+00:00|Shipped|Tea|T|B01|Shipped|3|USD|30.0|2.1|4.0|3.0|4.0|OK
111-1||2025-03-01T08:04:21+00:00|2025-03-03T08:04:21+00:00|Shipped|Jam|J|B02|Cancelled|1|USD|5.0|||||OK
111-2||2025-03-02T08:04:21+00:00|2025-03-03T08:04:21+00:00|Cancelled|Tea|T|B01||0|||||||OH""".replace("|", "\t"),
        "111-1 T 27",
    ),
    "Amazon's order report": (
        """\
order-id|order-item-id|purchase-date|buyer-email|sku|product-name|quantity-purchased|currency|item-price|\
item-promotion-discount
111-1|901|2025-03-01T14:18:23-07:00|a@example.com|T|Tea|3|USD|30.00|-3.00
111-1|902|2025-03-01T14:18:23-07:00|a@example.com|J|Jam|2|USD|10.00|0.00""".replace("|", "\t"),
        "111-1 J 10, 111-1 T 27",
    ),
    "Amazon's transactions": (
        """\
"Includes Amazon Marketplace, Fulfillment by Amazon (FBA), and Amazon Webstore transactions"
"All amounts in USD, unless specified"
date/time,settlement id,type,order id,sku,description,quantity,order state,product sales,promotional rebates,selling fees,total
"Mar 1, 2025 7:11:52 AM PST",5,Order,111-1,T,Tea,3,CA,"1,030.00",-3.00,-4.50,"1,022.50"
"Mar 2, 2025 7:11:52 AM PST",5,Service Fee,,,Advertising,,,0,0,0,-20.00
"Mar 3, 2025 7:11:52 AM PST",5,FBA Customer Return Fee,111-1,T,Fee,1,,0,0,0,-2.00
"Mar 9, 2025 7:11:52 AM PST",5,Refund,111-1,T,Tea,1,CA,-10.00,1.00,1.50,-7.50""",
        "111-1 T 1018",
    ),
    "Etsy": (
        """\
Sale Date,Item Name,Buyer,Quantity,Price,Coupon Code,Discount Amount,Shipping Discount,Order Shipping,Item Total,\
Currency,Transaction ID,Listing ID,Date Paid,Ship State,Order ID,Order Type,Listings Type,SKU
03/21/25,Mug,a,1,13,40OFF,10.8,0,2.78,13,USD,901,51,03/21/2025,OK,11,online,listing,
03/21/25,Bowl,a,1,14,40OFF,0,0,0,14,USD,902,52,03/21/2025,OK,11,online,listing,
03/22/25,Mug,b,2,13,,0,0,0,26,USD,903,51,03/22/2025,OH,12,online,listing,""",
        "11 51 7.8, 11 52 8.4, 12 51 26",
    ),
    "Google Analytics' events": (
        """\
event_date,event_timestamp,event_name,user_pseudo_id,transaction_id,item_id,item_name,price,quantity,item_revenue
20250301,1740823200000000,view_item,1.2,(not set),T,Tea,5,1,
20250301,1740823300000000,my_own_event,1.2,,T,Tea,5,1,
20250301,1740823400000000,purchase,1.2,A1,T,Tea,5,2,10
20250301,1740823400000000,purchase,1.2,A1,(not set),Jam,3,1,3
20250309,1741523400000000,refund,1.2,A1,T,Tea,5,1,""",
        "A1 Jam 3, A1 T 5",
    ),
    "Google Analytics' exploration": (
        """\
# ----------------------------------------
# Shop
# Free form-Items
# 20250301-20250331
# ----------------------------------------

Transaction ID,Item ID,Item name,Items purchased,Item revenue
,,,7,29.5,Grand total
A1,T,Tea,2,10
A1,J,Jam,1,3.5
(not set),T,Tea,2,10
(not set),J,Jam,2,6""",
        "A1 J 3.5, A1 T 10",
    ),
}


def parsed(lines):
    return [(order, item, D(amount)) for order, item, amount in (line.rsplit(" ", 2) for line in lines.split(", "))]


@pytest.mark.quick
@pytest.mark.parametrize("name", FILES)
def test_an_export_needs_no_option(warehouse, name):
    text, lines = FILES[name]
    summary = warehouse.load(write_text(text))
    assert stored_lines(warehouse, "d") == parsed(lines)
    assert summary.notes == []
    assert summary.export is not None
    assert summary.last_time is not None or "exploration" in name


def test_every_known_export_has_a_file_here(warehouse):
    found = {warehouse.load(write_text(text), replace=True).export for text, _ in FILES.values()}
    assert found == {export.name for export in EXPORTS}


@pytest.mark.parametrize("name", ["Shopify", "WooCommerce by item", "Square", "Etsy"])
def test_a_frame_of_an_export_gives_the_same(warehouse, name):
    text, lines = FILES[name]
    warehouse.load(pd.read_csv(write_text(text)), "d")
    assert stored_lines(warehouse, "d") == parsed(lines)


@pytest.mark.parametrize(
    ("options", "total"),
    [
        ({"where": "\"Financial Status\" = 'paid'"}, 45),
        ({"where": "\"Discount Code\" = 'THREE'"}, 12),
        ({"where": "Subtotal > 12"}, 33),
        ({"where": '"Lineitem sku" IS NULL'}, 7),
        ({"group": "Currency"}, 45),
        ({"price": "Lineitem price"}, 50),
        ({"cost": "Lineitem discount"}, 43),
        ({"count": True}, 5),
    ],
)
def test_options_on_shopifys_export(warehouse, options, total):
    assert warehouse.load(write_text(SHOPIFY), **options).total_utility == total


def test_a_partly_refunded_order_is_asked_about_and_kept_or_left_whole(warehouse):
    write_text(SHOPIFY.replace("#1,a@example.com,paid", "#1,a@example.com,partially_refunded"))
    found = offers(warehouse, "d.csv")
    assert [warehouse.load("d.csv", replace=True, **offer).total_utility for offer, _ in found] == [45, 33]


def test_overlapping_exports_take_a_discount_off_once(warehouse):
    files = [write_text(SHOPIFY, "a.csv"), write_text(SHOPIFY.rpartition("\n#5")[0].rpartition("\n#5")[0], "b.csv")]
    assert warehouse.load(files, "d", append=True).total_utility == 45
